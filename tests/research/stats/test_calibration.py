import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from umbo.research.stats.classification import accuracy_by_coverage, brier_scores, calibration_error, reliability
from umbo.research.stats.intervals import Bootstrap


def test_bins_and_brier_score_agree_with_scikit_learn(trial):
    right, confidence = trial.truth == trial.predicted, trial.shares.max(axis=1)
    bins = reliability(right, confidence, Bootstrap(np.arange(150)))
    expected = calibration_curve(right, confidence, n_bins=10)
    np.testing.assert_allclose([[one.accuracy.value for one in bins], [one.confidence for one in bins]], expected)
    found = brier_scores(np.eye(4, dtype=bool)[trial.truth], trial.shares).mean()
    assert found == pytest.approx(brier_score_loss(trial.truth, trial.shares))


def test_calibration_error_weighs_bins_by_their_cases():
    bins = reliability(np.array([1, 1, 0, 1], bool), np.array([1, 1, 1, 0.6]), Bootstrap(np.arange(4)))
    assert calibration_error(bins) == pytest.approx((3 * 1 / 3 + 0.4) / 4)


def test_coverage_counts_refusals_and_keeps_ties_together():
    found = accuracy_by_coverage(np.array([1, 0, 1, 0], bool), np.array([0.8, 0.8, 0.9, 0.4]), total=5)
    np.testing.assert_allclose(found, [[0.2, 0.6, 0.8], [1, 2 / 3, 0.5]])

import numpy as np
import pytest
from sklearn import metrics

from umbo.research.stats.classification import auc, macro_curve, roc_curve
from umbo.research.stats.intervals import Bootstrap


def test_the_area_in_each_draw_is_that_of_the_drawn_cases(trial):
    groups, positive, scores = np.arange(150) // 2, trial.truth == 1, trial.tied[:, 1]
    bootstrap = Bootstrap(groups, draws=20)
    drawn = [np.repeat(np.arange(150), counts[groups]) for counts in next(bootstrap.blocks())]
    expected = [metrics.roc_auc_score(positive[cases], scores[cases]) for cases in drawn]
    assert auc(positive, scores, bootstrap) == pytest.approx(expected)


def test_the_curve_agrees_with_scikit_learn(trial):
    curve = roc_curve(trial.truth == 2, trial.tied[:, 2])
    expected = metrics.roc_curve(trial.truth == 2, trial.tied[:, 2], drop_intermediate=False)
    np.testing.assert_allclose([curve.false_positive_rate, curve.sensitivity, curve.thresholds], expected)


def test_youdens_best_threshold_separates_what_can_be_separated():
    curve = roc_curve(np.array([False, False, True, True]), np.array([0.1, 0.3, 0.35, 0.9]))
    assert (curve.thresholds[curve.best], curve.youden[curve.best]) == (0.35, 1)


def test_the_macro_curve_has_the_macro_area(trial):
    across, up = macro_curve([roc_curve(trial.truth == at, trial.shares[:, at]) for at in range(4)])
    assert np.trapezoid(up, across) == pytest.approx(
        metrics.roc_auc_score(trial.truth, trial.shares, multi_class="ovr")
    )

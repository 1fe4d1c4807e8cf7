from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import SquareTable

from umbo.research.stats.significance import bowker, delong_p, stuart_maxwell


def by_the_definition(positive, first, second):
    """DeLong's covariance matrix from every pair of a positive and a negative case."""
    wins = np.array([(np.sign(s[positive][:, None] - s[~positive]) + 1) / 2 for s in (first, second)])
    covariance = np.cov(wins.mean(axis=2)) / positive.sum() + np.cov(wins.mean(axis=1)) / (~positive).sum()
    contrast = np.array([1, -1])
    return 2 * stats.norm.sf(abs(contrast @ wins.mean(axis=(1, 2))) / np.sqrt(contrast @ covariance @ contrast))


def test_it_agrees_with_the_definition_and_copies_within_a_group_add_nothing(answers):
    arrays = answers.truth == 1, answers.tied[:, 1], 1 - answers.tied[:, 0]
    expected = by_the_definition(*arrays)
    assert delong_p(*arrays, np.arange(150)) == pytest.approx(expected)
    assert delong_p(*(np.repeat(array, 4) for array in (*arrays, np.arange(150)))) == pytest.approx(expected)


def test_equal_models_differ_about_5_times_in_100_on_mixed_groups():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    found = []
    for _ in range(600):
        positive = rng.random(240) < rng.beta(1, 1, 60)[groups]
        first, second = positive + rng.normal(size=(2, 60))[:, groups] + 0.3 * rng.normal(size=(2, 240))
        found.append(delong_p(positive, first, second, groups))
    assert 0.025 <= np.mean(np.array(found) < 0.05) <= 0.085


def test_a_model_does_not_differ_from_itself_and_one_positive_is_too_few():
    scores = np.linspace(0, 1, 6)
    assert delong_p(np.arange(6) % 2 == 0, scores, scores, np.arange(6)) == 1
    assert delong_p(np.arange(6) == 0, scores, scores[::-1], np.arange(6)) is None


MATRIX = np.array([[20, 7, 0, 1], [2, 15, 4, 0], [0, 1, 9, 6], [3, 0, 0, 5]])


def test_both_agree_with_statsmodels_and_ignore_a_class_that_does_not_occur():
    table = SquareTable(MATRIX, shift_zeros=False)
    for ours, theirs in ((bowker, table.symmetry()), (stuart_maxwell, table.homogeneity())):
        assert astuple(ours(np.pad(MATRIX, (1, 0)))) == pytest.approx((theirs.statistic, theirs.df, theirs.pvalue))


def test_a_class_that_is_never_confused_does_not_break_stuart_maxwell():
    matrix = np.pad(MATRIX, (0, 1))
    matrix[-1, -1] = 12
    assert stuart_maxwell(matrix).p == pytest.approx(SquareTable(MATRIX, shift_zeros=False).homogeneity().pvalue)


@pytest.mark.parametrize("test", [bowker, stuart_maxwell])
def test_no_mistakes_are_no_evidence_and_one_class_has_no_test(test):
    assert test(np.diag([3, 4, 5])).p == 1
    assert test(np.diag([3, 0])) is None

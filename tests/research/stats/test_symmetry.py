from dataclasses import astuple

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import SquareTable

from umbo.research.stats.significance import bowker, stuart_maxwell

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

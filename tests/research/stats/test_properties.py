"""On any small data set, however lopsided, each statistic agrees with a second library or keeps its bounds."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from umbo.research.stats.classification import auc, calibration_error, one_hot, reliability, roc_curve
from umbo.research.stats.intervals import Bootstrap, wilson
from umbo.research.stats.rates import rates
from umbo.research.stats.readers import CrossedBootstrap, gee
from umbo.research.stats.significance import bowker, delong_p, stuart_maxwell

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SCORE = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1)
CLASS, GROUP = st.integers(0, 2), st.integers(0, 5)


def columns(*kinds):
    return st.lists(st.tuples(*kinds), min_size=1, max_size=25).map(
        lambda rows: [np.array(column) for column in zip(*rows, strict=True)]
    )


def is_a_share(estimate):
    return -1e-9 <= estimate.low <= estimate.value <= estimate.high <= 1 + 1e-9


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_wilson_is_scipys(hits, misses):
    assume(n := hits + misses)
    found = wilson(hits / n, n)
    assert (found.low, found.high) == pytest.approx(binomtest(hits, n).proportion_ci(method="wilson"))


@given(columns(st.booleans(), SCORE, GROUP))
def test_the_area_is_scikit_learns(data):
    positive, scores, groups = data
    areas = auc(positive, scores, Bootstrap(groups, draws=20))
    if positive.all() or not positive.any():
        assert np.isnan(areas).all()
        return
    curve = roc_curve(positive, scores)
    assert areas[0] == pytest.approx(metrics.roc_auc_score(positive, scores))
    assert areas[0] == pytest.approx(np.trapezoid(curve.sensitivity, curve.false_positive_rate))


@given(columns(CLASS, st.integers(-1, 2), GROUP))
def test_rates_are_scikit_learns_and_lie_in_their_intervals(data):
    truth, predicted, groups = data
    each, macro = rates(one_hot(truth, 3), one_hot(predicted, 3), Bootstrap(groups, draws=50))
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=np.unique(truth), average="macro", zero_division=0
    )
    assert (macro.ppv.value, macro.sensitivity.value, macro.dice.value) == pytest.approx(expected[:3])
    estimates = [getattr(one, name) for one in (*each, macro) for name in one.__slots__]
    assert all(map(is_a_share, filter(None, estimates)))


@given(columns(st.booleans(), SCORE, GROUP))
def test_each_case_is_in_one_bin_and_the_error_is_at_least_the_overall_gap(data):
    right, confidence, groups = data
    bins = reliability(right, confidence, Bootstrap(groups, draws=50))
    assert sum(one.n for one in bins) == len(right)
    assert abs(right.mean() - confidence.mean()) - 1e-9 <= calibration_error(bins) <= 1


@given(columns(st.booleans(), SCORE, SCORE, GROUP))
def test_delong_does_not_care_which_model_is_first_or_which_class_is_positive(data):
    positive, first, second, groups = data
    p = delong_p(positive, first, second, groups)
    assert p is None or 0 <= p <= 1
    assert delong_p(positive, second, first, groups) == pytest.approx(p)
    assert delong_p(~positive, -first, -second, groups) == pytest.approx(p)


@given(columns(*[st.integers(0, 4)] * 4))
def test_gee_does_not_care_which_side_is_first(data):
    hits = np.array(data[:2], float)
    trials = hits + data[2:]
    found, swapped = gee(hits, trials), gee(hits[::-1], trials[::-1])
    assert (found and found.p) == pytest.approx(swapped and swapped.p)
    if found and found.odds_ratio:
        assert found.odds_ratio.low == pytest.approx(1 / swapped.odds_ratio.high)


@pytest.mark.parametrize("test", [bowker, stuart_maxwell])
@given(cells=st.lists(st.sampled_from([0, 0, 1, 7, 10**6]), min_size=16, max_size=16))
def test_a_symmetric_matrix_shows_nothing_and_transposing_changes_nothing(test, cells):
    matrix = np.reshape(cells, (4, 4))
    if found := test(matrix):
        assert 0 <= found.p <= 1
        assert test(matrix.T).p == pytest.approx(found.p)
        assert test(matrix + matrix.T).p == 1


@given(st.dictionaries(st.tuples(GROUP, GROUP), st.booleans(), min_size=1))
def test_a_crossed_share_is_the_plain_share_and_lies_in_its_intervals(answers):
    pairs = sorted(answers)
    reader, case = (np.unique(column, return_inverse=True)[1] for column in zip(*pairs, strict=True))
    right = np.array([answers[pair] for pair in pairs])
    bootstrap = CrossedBootstrap(reader, case, np.zeros(reader.max() + 1, int), draws=50)
    found = bootstrap.share(*bootstrap.sums(np.column_stack([right, np.ones_like(right)]))[0].T)
    assert found.value == pytest.approx(right.mean())
    assert is_a_share(found)
    assert (found.low_with_readers is None) == (reader.max() == 0)

import numpy as np
import pytest
import statsmodels.api as sm

from umbo.research.stats.readers import gee


def fitted(hits, trials, columns=2):
    """statsmodels' model of the same answers, one to a row."""
    rows = [
        (trial < hits[side, cluster], 1, side, cluster)
        for side, cluster in np.ndindex(trials.shape)
        for trial in range(trials[side, cluster])
    ]
    table = np.array(rows, float)
    return sm.GEE(table[:, 0], table[:, 1 : 1 + columns], table[:, 3], family=sm.families.Binomial())


@pytest.mark.parametrize("seed", range(4))
def test_walds_test_and_the_odds_ratio_match_statsmodels_on_uneven_clusters(seed):
    rng = np.random.default_rng(seed)
    trials = rng.integers(0, 6, (2, 40))
    hits = rng.binomial(trials, rng.beta(3, 2, 40) * [[0.8], [1]])
    found, expected = gee(hits, trials), fitted(hits, trials).fit()
    assert (found.test, found.p) == ("wald", pytest.approx(expected.pvalues[1], rel=1e-6))
    odds = found.odds_ratio
    assert [odds.value, odds.low, odds.high] == pytest.approx(np.exp([expected.params[1], *expected.conf_int()[1]]))


def test_a_side_that_always_hits_gets_statsmodels_score_test():
    rng = np.random.default_rng(0)
    trials = rng.integers(1, 5, (2, 30))
    hits = np.array([rng.binomial(trials[0], 0.85), trials[1]])
    expected = fitted(hits, trials).compare_score_test(fitted(hits, trials, columns=1).fit())
    found = gee(hits, trials)
    assert (found.test, found.odds_ratio, found.p) == ("score", None, pytest.approx(expected["p-value"]))


@pytest.mark.parametrize("hits", [[1, 1, 1], [0, 0, 0], [1, 0, 1]])
def test_sides_that_never_differ_have_a_p_of_one(hits):
    assert gee(np.array([hits, hits]), np.ones((2, 3))).p == 1


def test_one_cluster_gives_no_test():
    assert gee(np.array([[1], [4]]), np.array([[5], [5]])) is None

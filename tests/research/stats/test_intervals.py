from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from umbo.research.stats.intervals import Bootstrap, percentile


@pytest.mark.parametrize(("hits", "n"), [(66, 104), (0, 20), (20, 20), (1, 1), (3, 1000)])
def test_independent_cases_get_wilsons_interval(hits, n):
    found = Bootstrap(np.arange(n)).share(np.arange(n) < hits)
    assert astuple(found) == pytest.approx((hits / n, *proportion_confint(hits, n, method="wilson")))


def test_the_interval_of_a_mean_agrees_with_scipys():
    values = np.random.default_rng(0).exponential(size=200)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval
    assert astuple(percentile(Bootstrap(np.arange(200)).mean(values)))[1:] == pytest.approx(expected, abs=0.015)


def test_copies_of_a_case_do_not_narrow_the_interval():
    hits = np.arange(100) < 70
    found = Bootstrap(np.repeat(np.arange(100), 10)).share(np.repeat(hits, 10))
    assert (found.low, found.high) == pytest.approx(proportion_confint(70, 100), abs=0.015)


def test_no_mistake_in_a_few_groups_is_no_certainty():
    found = Bootstrap(np.repeat(np.arange(5), 20)).share(np.ones(100, bool))
    assert found.low == pytest.approx(proportion_confint(5, 5, method="wilson")[0])


def test_clustered_intervals_cover_the_truth_about_95_times_in_100():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    bootstrap = Bootstrap(groups, draws=500)
    found = [bootstrap.share(rng.random(300) < rng.beta(0.7, 0.3, 60)[groups]) for _ in range(400)]
    assert 0.91 <= np.mean([one.low <= 0.7 <= one.high for one in found]) <= 0.98


def test_a_share_of_nothing_is_none():
    assert Bootstrap(np.array([0, 0, 1])).share(np.ones(3, bool), np.zeros(3, bool)) is None


def test_one_case_of_each_group_weighs_groups_alike():
    means = Bootstrap(np.array([7, 2, 7, 7, 5, 5])).one_of_each(np.array([1, 0, 1, 1, 1, 0]))
    assert set(means) == {1 / 3, 2 / 3}
    assert means.mean() == pytest.approx(0.5, abs=0.02)

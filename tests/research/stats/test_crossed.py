import numpy as np
import pytest
from scipy.stats import binomtest

from umbo.research.stats.readers import CrossedBootstrap


def share(right, groups=None, **options):
    """The share of True in readers x cases."""
    reader, case = np.indices(right.shape).reshape(2, -1)
    bootstrap = CrossedBootstrap(reader, case, np.zeros(len(right), int) if groups is None else groups, **options)
    return bootstrap.share(*bootstrap.sums(np.column_stack([right.ravel(), np.ones(right.size, bool)])).sum(axis=0).T)


def test_both_intervals_match_plain_resampling():
    rng = np.random.default_rng(1)
    right = rng.random((8, 300)) < np.linspace(0.5, 1, 8)[:, None] * rng.uniform(0.4, 1, 300)
    over_cases, over_both = [], []
    for _ in range(4000):
        drawn = right[:, rng.integers(300, size=300)]
        over_cases.append(drawn.mean())
        over_both.append(drawn[rng.integers(8, size=8)].mean())
    found = share(right)
    assert found.value == pytest.approx(right.mean())
    assert [found.low, found.high] == pytest.approx(np.quantile(over_cases, [0.025, 0.975]), abs=0.003)
    assert [found.low_with_readers, found.high_with_readers] == pytest.approx(
        np.quantile(over_both, [0.025, 0.975]), abs=0.008
    )


def test_readers_are_drawn_within_their_groups():
    half = np.arange(50) % 2 == 0
    right = np.array([half, half, np.ones(50, bool), np.ones(50, bool)])
    within, across = share(right, np.array([0, 0, 1, 1])), share(right)
    assert (within.low_with_readers, within.high_with_readers) == (within.low, within.high)
    assert across.low_with_readers < across.low - 0.1


def test_always_right_gets_wilsons_interval_over_the_cases_not_the_answers():
    found = share(np.ones((5, 20), bool))
    assert [found.low, found.high] == pytest.approx(list(binomtest(20, 20).proportion_ci(method="wilson")))


def test_one_reader_has_no_interval_over_readers():
    found = share(np.array([[True, False, True]]))
    assert (found.low_with_readers, found.high_with_readers) == (None, None)


def test_the_seed_fixes_the_draws():
    right = np.random.default_rng(0).random((3, 200)) < 0.7
    assert share(right) == share(right) != share(right, seed=1)

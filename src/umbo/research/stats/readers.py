"""Intervals and a test for readers crossed with cases."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from umbo.arrays import Floats, Integers
from umbo.research.stats.intervals import DRAWS, Bootstrap, Estimate, Z, percentile, ratio, two_sided_p, wilson

_ITEMS_AT_ONCE = 128  # their draws stay in the processor's cache
_ROUNDING = 1e-9
_NO_VARIANCE = 1e-20


@dataclass(frozen=True, slots=True)
class CrossedEstimate(Estimate):
    """`low` and `high` hold for these readers. The other two hold for readers like them, and need two in a group."""

    low_with_readers: float | None
    high_with_readers: float | None


class CrossedBootstrap:
    """An item is one reader's work on one case. Items come sorted by reader, and all numbering is from 0.

    Sums have a "view" axis: the data, each draw of cases, each draw of cases and readers, each case, and each reader.
    Arithmetic on sums therefore gives a statistic in every view at once. Readers are drawn within their group.
    """

    def __init__(self, reader: Integers, case: Integers, group_of: Integers, *, draws: int = DRAWS, seed: int = 0):
        self._case, self._group_of = case, group_of
        self._starts = np.searchsorted(reader, np.arange(len(group_of) + 1)).tolist()
        cases = int(case.max()) + 1
        over_cases = Bootstrap(np.arange(cases), draws=draws, seed=seed)
        self._case_picks = np.concatenate(list(over_cases.blocks())).T.copy()
        self._reader_picks = np.empty((len(group_of), draws))
        rng, sizes = np.random.default_rng([seed, 1]), np.bincount(group_of)
        for group, size in enumerate(sizes):
            self._reader_picks[group_of == group] = rng.multinomial(size, np.full(size, 1 / size), draws).T
        self._has_peers = sizes[group_of] > 1
        self._over_cases = slice(0, draws + 1)
        self._over_both = slice(draws + 1, 2 * draws + 1)
        self._cases = slice(self._over_both.stop, self._over_both.stop + cases)
        self._readers = slice(self._cases.stop, self._cases.stop + len(group_of))

    def sums(self, values: Floats) -> Floats:
        """Items x columns, summed to groups x views x columns. Sums of booleans are exact."""
        sums = np.zeros((int(self._group_of.max()) + 1, self._readers.stop, values.shape[1]))
        precision: type[np.floating] = np.float32 if values.dtype == bool else np.float64
        for reader, group in enumerate(self._group_of.tolist()):
            items = slice(*self._starts[reader : reader + 2])
            cases, own = self._case[items], values[items].astype(precision)
            drawn = np.zeros((self._over_cases.stop, values.shape[1]), precision)
            for start in range(0, len(cases), _ITEMS_AT_ONCE):
                part = slice(start, start + _ITEMS_AT_ONCE)
                drawn += self._case_picks[cases[part]].astype(precision).T @ own[part]
            sums[group, self._over_cases] += drawn
            sums[group, self._over_both] += drawn[1:] * self._reader_picks[reader, :, None]
            sums[group, self._cases][cases] += own
            sums[group, self._readers][reader] = drawn[0]
        return sums

    def case_sums(self, values: Floats) -> Floats:
        """Cases x columns, summed to views x columns, for what no reader has a part in."""
        sums = np.zeros((self._readers.stop, values.shape[1]))
        for start in range(0, len(values), _ITEMS_AT_ONCE):
            part = slice(start, start + _ITEMS_AT_ONCE)
            sums[self._over_cases] += self._case_picks[part].astype(float).T @ values[part]
        sums[self._cases] = values
        return sums

    def by_case(self, views: Floats) -> Floats:
        return views[self._cases]

    def by_reader(self, views: Floats) -> Floats:
        return views[self._readers]

    def share(self, hits: Floats, trials: Floats) -> CrossedEstimate | None:
        return self.estimate(ratio(hits, trials), trials)

    def estimate(self, statistic: Floats, *trials: Floats, lowest: float = 0) -> CrossedEstimate | None:
        """Percentile intervals for a statistic from `lowest` to 1. `trials` are the sums that it was divided by."""
        cases = min(int(np.count_nonzero(self.by_case(one))) for one in trials)
        if (found := _interval(statistic[self._over_cases], cases, lowest)) is None:
            return None
        readers = min(np.count_nonzero(self.by_reader(one)[self._has_peers]) for one in trials)
        both = _interval(np.r_[found.value, statistic[self._over_both]], cases, lowest) if readers > 1 else None
        return CrossedEstimate(found.value, found.low, found.high, *((both.low, both.high) if both else (None, None)))


def _interval(samples: Floats, cases: int, lowest: float) -> Estimate | None:
    found = percentile(samples)
    if found is None or found.high - found.low > _ROUNDING:
        return found
    # Draws that never vary, as at 100%, would claim certainty. Wilson bounds the share of cases that could differ.
    value, unseen = found.value, wilson(0, cases).high
    return Estimate(value, value - unseen * (value - lowest), value + unseen * (1 - value))


@dataclass(frozen=True, slots=True)
class Gee:
    p: float
    test: Literal["wald", "score"]
    odds_ratio: Estimate | None
    """The second side's odds over the first's. None where Wald's test does not exist."""


def gee(hits: Floats, trials: Floats) -> Gee | None:
    """From two sides x clusters. None unless each side has two clusters.

    Wald's test with the sandwich variance, as statsmodels gives it. A side that always or never hits has infinite log
    odds, and then the generalised score test stands in.
    """
    if np.count_nonzero(trials, axis=1).min() < 2:
        return None
    sizes = trials.sum(axis=1, keepdims=True)
    shares = hits.sum(axis=1, keepdims=True) / sizes
    if ((shares > 0) & (shares < 1)).all():
        influence = (hits - trials * shares) / (sizes * shares * (1 - shares))
        if (variance := np.square(influence[1] - influence[0]).sum()) > _NO_VARIANCE:
            first, second = np.log(shares / (1 - shares)).ravel().tolist()
            effect, error = second - first, math.sqrt(variance)
            odds_ratio = Estimate(*(math.exp(effect + step * error) for step in (0, -Z, Z)))
            return Gee(two_sided_p(effect / error), "wald", odds_ratio)
    residuals = (hits - trials * hits.sum() / sizes.sum()) / sizes
    scores = residuals[1] - residuals[0]
    variance = np.square(scores).sum()
    return Gee(two_sided_p(scores.sum() / math.sqrt(variance)) if variance > _NO_VARIANCE else 1.0, "score", None)

"""Estimates with two-sided 95% intervals, and a seeded bootstrap over groups of cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist, fmean, stdev

import numpy as np

from umbo.arrays import Floats, Integers, Mask

Z = NormalDist().inv_cdf(0.975)
DRAWS = 2000

_BLOCK_CELLS = 1 << 19  # small enough to stay in the processor's cache
_FEWEST_IN_A_BLOCK = 32


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


def wilson(share: float, n: float) -> Estimate:
    """Wilson's score interval for a share of `n` independent trials."""
    pull = Z**2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
    return Estimate(share, centre - half if share > 0 else 0.0, centre + half if share < 1 else 1.0)


def mean_of(values: Sequence[float], least: float, most: float) -> Estimate:
    """Student's interval for the mean of two or more values, kept within their possible range."""
    from scipy.special import stdtrit

    mean, half = fmean(values), float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / len(values) ** 0.5
    return Estimate(mean, max(least, mean - half), min(most, mean + half))


def percentile(samples: Floats) -> Estimate | None:
    """From a statistic of the data, followed by that of each draw. NaN marks where it is undefined."""
    value, draws = float(samples[0]), samples[1:][np.isfinite(samples[1:])]
    if math.isnan(value) or not len(draws):
        return None
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value))


def two_sided_p(z: float) -> float:
    """Of a standard normal statistic."""
    return math.erfc(abs(z) / math.sqrt(2))


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.divide(above, below, out=np.full(np.broadcast(above, below).shape, np.nan), where=below > 0)


def macro_mean(samples: Floats) -> Floats:
    """Samples x classes, averaged over the classes that are defined in the data.

    A class that a draw lacks keeps its observed value. To drop it would shift the interval away from rare classes.
    """
    values = np.where(np.isnan(samples), samples[0], samples)[:, np.isfinite(samples[0])]
    return values.mean(axis=1) if values.size else np.full(len(samples), np.nan)


class Bootstrap:
    """Draws whole groups with replacement. A "sample" axis holds the data as they are, and then each draw.

    Statistics from one `Bootstrap` share their draws, so the difference of two is a paired bootstrap.
    """

    def __init__(self, groups: Integers, *, draws: int = DRAWS, seed: int = 0) -> None:
        names, self.groups = np.unique(groups, return_inverse=True)
        self.group_count, self.draws, self.seed = len(names), draws, seed

    @property
    def is_clustered(self) -> bool:
        return self.group_count < len(self.groups)

    def among(self, chosen: Mask | Integers) -> "Bootstrap":
        return Bootstrap(self.groups[chosen], draws=self.draws, seed=self.seed)

    def blocks(self) -> Iterator[Integers]:
        """How often each group is in each sample: samples x groups, a few samples at a time."""
        step = max(_FEWEST_IN_A_BLOCK, _BLOCK_CELLS // len(self.groups))
        return (self._counts[start : start + step] for start in range(0, self.draws + 1, step))

    def by_group(self, values: Floats) -> Floats:
        """Cases x columns, summed to groups x columns."""
        sums = np.zeros((self.group_count, *values.shape[1:]))
        np.add.at(sums, self.groups, values.astype(float))
        return sums

    def totals(self, values: Floats) -> Floats:
        """Cases x columns, summed to samples x columns."""
        sums = self.by_group(values)
        return np.concatenate([block.astype(float) @ sums for block in self.blocks()])

    def mean(self, values: Floats) -> Floats:
        """The mean of one value for each case, in each sample."""
        return ratio(*self.totals(np.column_stack([values, np.ones(len(values))])).T)

    def share(self, hits: Mask, among: Mask | None = None) -> Estimate | None:
        """Wilson's interval when every group is one case, and otherwise the bootstrap's."""
        among = np.ones_like(hits) if among is None else among
        return self.shares(hits[:, None], among[:, None])[0]

    def shares(self, hits: Mask, among: Mask) -> list[Estimate | None]:
        """`share` for each column of cases x columns."""
        hits = hits & among
        if not self.is_clustered:
            counts = zip(hits.sum(axis=0).tolist(), among.sum(axis=0).tolist(), strict=True)
            return [wilson(count / n, n) if n else None for count, n in counts]
        samples = ratio(*np.hsplit(self.totals(np.hstack([hits, among])), 2))
        groups = np.count_nonzero(self.by_group(among), axis=0).tolist()
        # Draws that never vary, as at 100%, would claim certainty. The groups are then the trials.
        return [
            wilson(found.value, count) if found and found.low == found.high else found
            for found, count in zip(map(percentile, samples.T), groups, strict=True)
        ]

    def one_of_each(self, values: Floats, repeats: int = 1000) -> Floats:
        """The mean over one random case of each group, for each repeat."""
        in_order, sizes = values[np.argsort(self.groups, kind="stable")], np.bincount(self.groups)
        starts, rng = np.cumsum(sizes) - sizes, np.random.default_rng(self.seed)
        return np.array([in_order[starts + rng.integers(sizes)].mean() for _ in range(repeats)])

    @cached_property
    def _counts(self) -> Integers:
        rng, count = np.random.default_rng(self.seed), self.group_count
        counts = np.ones((self.draws + 1, count), np.uint8)  # the chance of 256 picks of one group is below 1e-500
        for draw in counts[1:]:
            draw[:] = np.bincount(rng.integers(count, size=count), minlength=count)
        return counts

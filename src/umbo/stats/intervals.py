"""Estimates with two-sided 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev

import numpy as np

from umbo.arrays import Floats

Z = NormalDist().inv_cdf(0.975)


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

"""Tests: two AUCs on the same cases, and whether a confusion matrix leans one way."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from umbo.arrays import Floats, Integers, Mask
from umbo.research.stats.intervals import two_sided_p


def delong_p(positive: Mask, first: Floats, second: Floats, groups: Integers) -> float | None:
    """Two-sided. None when the data cannot give the difference a variance."""
    sides = (positive, ~positive)
    counts = [len(np.unique(groups[side])) for side in sides]
    if min(counts) < 2:
        return None
    gains = _placements(positive, second) - _placements(positive, first)
    difference = gains[positive].mean()
    of_positives, of_negatives = (np.bincount(groups, (gains - difference) * side) / side.sum() for side in sides)
    variance = (
        _unbiased(counts[0]) * of_positives @ of_positives
        + _unbiased(counts[1]) * of_negatives @ of_negatives
        + 2 * _unbiased(len(np.unique(groups))) * of_positives @ of_negatives
    )
    if variance < 1e-20:
        return 1.0 if abs(difference) < 1e-12 else None
    return two_sided_p(difference / math.sqrt(variance))


def bonferroni(p: float, tests: int) -> float:
    return min(1.0, p * tests)


def _placements(positive: Mask, scores: Floats) -> Floats:
    """For each case, the share of the other side that it is rightly ranked against."""
    placements = np.empty(len(scores))
    placements[positive] = _share_below(scores[positive], scores[~positive])
    placements[~positive] = 1 - _share_below(scores[~positive], scores[positive])
    return placements


def _share_below(scores: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (2 * len(others))


def _unbiased(count: int) -> float:
    return count / (count - 1)


@dataclass(frozen=True, slots=True)
class ChiSquare:
    statistic: float
    df: int
    p: float


def bowker(matrix: Integers) -> ChiSquare | None:
    """Symmetry, with k(k-1)/2 degrees of freedom. A pair that is never confused adds nothing to the statistic."""
    matrix = _occurring(matrix)
    if (k := len(matrix)) < 2:
        return None
    terms = (matrix - matrix.T) ** 2 / np.maximum(matrix + matrix.T, 1)
    return _tested(terms.sum() / 2, k * (k - 1) // 2)


def stuart_maxwell(matrix: Integers) -> ChiSquare | None:
    """Equal margins. The degrees of freedom are the covariance's rank: k-1, unless a class is never confused."""
    matrix = _occurring(matrix)
    if len(matrix) < 2:
        return None
    rows, columns = matrix.sum(axis=1), matrix.sum(axis=0)
    covariance = np.diag(rows + columns) - matrix - matrix.T
    solution, _, rank, _ = np.linalg.lstsq(covariance, rows - columns, rcond=1e-10)
    return _tested((rows - columns) @ solution, int(rank))


def _occurring(matrix: Integers) -> Integers:
    occurs = (matrix + matrix.T).any(axis=0)
    return matrix[occurs][:, occurs]


def _tested(statistic: float, df: int) -> ChiSquare:
    return ChiSquare(float(statistic), df, float(chdtrc(df, statistic)) if statistic > 0 else 1.0)

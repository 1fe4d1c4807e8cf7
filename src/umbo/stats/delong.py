"""DeLong's test of two AUCs on the same cases, with Obuchowski's variance for clustered cases.

DeLong et al., Biometrics 1988; Obuchowski, Biometrics 1997. With one case to a group, the two are the same.
"""

import math

import numpy as np

from umbo.arrays import Floats, Integers, Mask
from umbo.stats.intervals import two_sided_p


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

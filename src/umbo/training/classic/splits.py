"""Random splits into training and validation, which keep each class's share and never divide a group."""

import numpy as np

from umbo.arrays import Integers, Mask

VALIDATION_SHARE = 0.2


def random_validation(labels: Integers, groups: Integers, rng: np.random.Generator) -> Mask:
    """About a fifth of each class. A class always keeps a group to learn from, so one of a single group gives none."""
    numbers = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((numbers.max() + 1, labels.max() + 1), int)
    np.add.at(counts, (numbers, labels), 1)
    totals, taken, chosen = counts.sum(axis=0), np.zeros_like(counts[0]), np.zeros(len(counts), bool)
    for group in rng.permutation(len(counts)):
        own, main = counts[group], counts[group].argmax()
        is_wanted = not taken[main] or taken[main] + own[main] / 2 < VALIDATION_SHARE * totals[main]
        if is_wanted and (taken + own < totals)[own > 0].all():
            chosen[group] = True
            taken += own
    return chosen[numbers]

"""Agreement between raters beyond chance, with a bootstrap interval."""

from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats, Integers
from umbo.research.stats.intervals import Bootstrap, Estimate, percentile, ratio

UNANSWERED = -1


@dataclass(frozen=True, slots=True)
class Kappa:
    n: int
    """The items that at least two people answered."""
    agreement: float
    """The share of an item's pairs of answers that match, averaged over the items."""
    method: str
    estimate: Estimate | None
    """None when every answer is the same class, so that chance explains it all."""


def kappa_of(answers: Integers, bootstrap: Bootstrap) -> Kappa | None:
    """From items x people of class numbers: Cohen's for two people, Fleiss's for more."""
    shared = (answers != UNANSWERED).sum(axis=1) >= 2
    if not shared.any():
        return None
    answers = np.where(shared[:, None], answers, UNANSWERED)
    answers = answers[:, (answers != UNANSWERED).any(axis=0)]
    chose = answers[..., None] == np.arange(answers.max() + 1)  # items x people x classes
    counts = chose.sum(axis=1)
    given = np.maximum(counts.sum(axis=1), 2)  # spares the other items a division by zero
    matching = (counts * (counts - 1)).sum(axis=1) / (given * (given - 1))
    is_pair = answers.shape[1] == 2
    shares = (chose[:, 0], chose[:, 1]) if is_pair else (counts / given[:, None],) * 2
    totals = bootstrap.totals(np.column_stack([shared, matching, *shares]))
    estimate = percentile(_beyond_chance(ratio(totals[:, 1:], totals[:, :1])))
    return Kappa(int(shared.sum()), float(matching[shared].mean()), "Cohen" if is_pair else "Fleiss", estimate)


def _beyond_chance(means: Floats) -> Floats:
    """Each row holds the agreement, and then each class's share on either side of a pair."""
    first, second = np.hsplit(means[:, 1:], 2)
    chance = (first * second).sum(axis=1)
    return ratio(means[:, 0] - chance, (1 - chance).round(12))

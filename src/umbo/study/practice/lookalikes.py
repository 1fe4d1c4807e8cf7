"""Cases that resemble the one just answered: with its label, and with the label that it is mistaken for."""

from collections.abc import Mapping, Sequence

import numpy as np

from umbo.arrays import Floats
from umbo.study.practice.dealing import Card

_OF_EACH_KIND = 2


def look_alikes(card: Card, answer: str, others: Sequence[Card], likeness: Mapping[str, Floats]) -> list[Card]:
    """In turn, the nearest of its own condition and of the trainee's wrong answer, or else of any other."""
    others = [other for other in others if other.ear != card.ear]
    if not others:
        return []
    cosines = np.stack([likeness[other.id] for other in others]) @ likeness[card.id]
    nearest = [others[at] for at in np.argsort(-cosines, kind="stable")]
    different = [other for other in nearest if other.label != card.label]
    kinds = (
        [other for other in nearest if other.label == card.label],
        [other for other in different if other.label == answer] or different,
    )
    chosen: dict[int, Card] = {}  # by ear
    for kind in kinds * _OF_EACH_KIND:
        if found := next((other for other in kind if other.ear not in chosen), None):
            chosen[found.ear] = found
    return list(chosen.values())

"""The model's frozen reading, held against the reference label."""

import math
from enum import StrEnum

from umbo.reading.reading import Status
from umbo.study.cases import ModelAnswer
from umbo.vocabulary import agrees

_SUREST = 1e-4


class Mark(StrEnum):
    RIGHT = "right"
    UNSURE = "unsure"
    """It gave no diagnosis, though its likeliest condition is the reference."""
    WRONG = "wrong"
    """Its likeliest condition is not the reference."""
    UNTAUGHT = "untaught"
    """Wrong, for the reference is none of its classes."""
    REFUSED = "refused"

    @property
    def is_error(self) -> bool:
        return self in (Mark.WRONG, Mark.UNTAUGHT)


def mark(reading: ModelAnswer, label: str) -> Mark:
    if not reading.probabilities:
        return Mark.REFUSED
    if not any(agrees(name, label) for name in reading.probabilities):
        return Mark.UNTAUGHT
    if not agrees(reading.top or "", label):
        return Mark.WRONG
    return Mark.RIGHT if reading.status == Status.READ else Mark.UNSURE


def difficulty(reading: ModelAnswer, label: str) -> float:
    """The model's log-odds against the reference: a stand-in for how hard people find a case."""
    agreeing = sum(share for name, share in reading.probabilities.items() if agrees(name, label))
    share = min(max(agreeing, _SUREST), 1 - _SUREST)
    return math.log((1 - share) / share)

"""The model's frozen reading, held against the reference label."""

import math
from enum import StrEnum

from umbo.reading.reading import Reading
from umbo.vocabulary import right_answer

_SUREST = 1e-4


class Mark(StrEnum):
    RIGHT = "right"
    UNSURE = "unsure"
    """It gave no diagnosis, though its likeliest condition is the reference."""
    WRONG = "wrong"
    """Its diagnosis, or else its likeliest condition, is not the reference."""
    UNTAUGHT = "untaught"
    """Wrong, for the reference is none of its classes."""
    REFUSED = "refused"

    @property
    def is_error(self) -> bool:
        return self in (Mark.WRONG, Mark.UNTAUGHT)


def said_by(reading: Reading) -> str | None:
    """The diagnosis, or else the likeliest condition."""
    shares = reading.probabilities or {}
    return reading.diagnosis or max(shares, key=shares.__getitem__, default=None)


def mark(reading: Reading, label: str) -> Mark:
    if not reading.probabilities:
        return Mark.REFUSED
    expected = right_answer(label, list(reading.probabilities))
    if expected not in reading.probabilities:
        return Mark.UNTAUGHT
    if said_by(reading) != expected:
        return Mark.WRONG
    return Mark.RIGHT if reading.diagnosis else Mark.UNSURE


def difficulty(reading: Reading, label: str) -> float:
    """The model's log-odds against the reference: a stand-in for how hard people find a case."""
    shares = reading.probabilities or {}
    share = min(max(shares.get(right_answer(label, list(shares)), 0), _SUREST), 1 - _SUREST)
    return math.log((1 - share) / share)

"""A reader study's answers as arrays. An assessment is one reader on one case, in either round or both."""

from dataclasses import dataclass

from umbo.arrays import Floats, Integers, Mask

ROUNDS = ("unaided", "aided")
UNAIDED, AIDED = range(2)
DIAGNOSIS = "diagnosis"


@dataclass(frozen=True, slots=True)
class Question:
    """The diagnosis, a finding or a drum feature. Classes are numbered from 0, and a blank is NO_ANSWER."""

    classes: tuple[str, ...]
    """Those that are scored one by one. Any other answer has a higher number."""
    truth: Integers
    model: Integers
    answers: Integers
    """Rounds x assessments."""


@dataclass(frozen=True, slots=True)
class Answers:
    """Arrays run over the assessments, which are sorted by reader."""

    readers: tuple[str, ...]
    groups: tuple[str, ...]
    group_of_reader: Integers
    reader: Integers
    case: Integers
    shown: Mask
    """Rounds x assessments."""
    seconds: Floats
    """Rounds x assessments; NaN where there is no time."""
    diagnosis: Question
    findings: dict[str, Question]
    notes: tuple[str, ...]
    """What was done about the table's gaps and oddities."""

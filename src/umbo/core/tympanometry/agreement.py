"""How a trace fits each condition that a picture can show, by Umbo's rules and by those of Lu et al. (2026)."""

from collections.abc import Mapping
from enum import StrEnum

from umbo.core.tympanometry.meaning import Meaning, Pattern
from umbo.core.tympanometry.tympanogram import Measures, TraceType
from umbo.vocabulary import Condition

_COLUMNS = (
    *(Pattern.PEAKED, Pattern.DOUBTFUL_PEAK, Pattern.NEGATIVE, Pattern.FLAT_SMALL, Pattern.FLAT_NORMAL),
    *(Pattern.FLAT_UNCLEAR, Pattern.FLAT_LARGE, Pattern.OPEN),
)
# A harmless finding conflicts with a trace that may be a hole, since it must not hide one.
# A condition that is not listed, such as one of the canal, is neutral throughout.
_TABLE: dict[str, str] = {
    #                                peak doubtful C  small normal unclear large open
    Condition.NORMAL: "                +     +     x    x     x       x      x    x",
    Condition.WAX: "                   .     .     .    +     .       .      x    x",
    Condition.TYMPANOSCLEROSIS: "      .     .     .    .     .       x      x    x",
    Condition.EFFUSION: "              x     .     .    .     +       +      x    x",
    Condition.ACUTE_OTITIS_MEDIA: "    x     .     .    .     +       +      x    .",
    Condition.PERFORATION: "           x     x     x    .     x       .      +    +",
    Condition.CHRONIC_OTITIS_MEDIA: "  x     x     x    .     x       .      +    +",
    Condition.TUBE: "                  x     x     x    .     x       .      +    +",
    Condition.RETRACTION: "            .     .     +    .     .       .      x    .",
    Condition.ATTIC_RETRACTION: "      .     .     +    .     .       .      .    .",
}


# Lu et al.
THRESHOLD = 0.9
_LARGE_ML = 2.0
_BY_TYPE = {
    TraceType.A: Condition.NORMAL,
    TraceType.AS: Condition.NORMAL,
    TraceType.AD: Condition.NORMAL,
    TraceType.C: Condition.RETRACTION,
    TraceType.OPEN: Condition.PERFORATION,
}


class Agreement(StrEnum):
    AGREE = "agree"
    CONFLICT = "conflict"
    NEUTRAL = "neutral"
    """The trace neither supports the picture nor speaks against it."""


_SIGNS = {"+": Agreement.AGREE, "x": Agreement.CONFLICT, ".": Agreement.NEUTRAL}


def agreement_of(condition: str, trace: Meaning) -> Agreement | None:
    """None when the trace cannot be used."""
    if trace.pattern is Pattern.UNUSABLE:
        return None
    if condition not in _TABLE:
        return Agreement.NEUTRAL
    agreement = _SIGNS[_TABLE[condition].split()[_COLUMNS.index(trace.pattern)]]
    unsupported = condition == Condition.NORMAL and Condition.NORMAL not in trace.suggests
    return Agreement.NEUTRAL if agreement is Agreement.AGREE and unsupported else agreement


def tympanometry_decision(trace: Measures) -> str | None:
    """None where the paper gives no answer: a trace without a type, or type B without a volume."""
    if trace.type is TraceType.B and trace.ecv_ml is not None:
        return (Condition.PERFORATION if trace.ecv_ml > _LARGE_ML else Condition.EFFUSION).value
    return _BY_TYPE[trace.type].value if trace.type in _BY_TYPE else None


def algorithm_1(probabilities: Mapping[str, float], trace: Measures, threshold: float = THRESHOLD) -> str:
    likeliest = max(probabilities, key=probabilities.__getitem__)
    if probabilities[likeliest] >= threshold or likeliest in (Condition.TUBE, Condition.TYMPANOSCLEROSIS):
        return likeliest
    return tympanometry_decision(trace) or likeliest

"""What a model says beside its diagnosis: findings, which may coexist, and drum features."""

from collections.abc import Mapping

from umbo.core.pipeline.prediction import SegmentPrediction
from umbo.values import Value
from umbo.vocabulary import DRUM_FEATURES, NO, YES, Condition, condition_of, percent, title_of

_PRESENT = 0.5
# Redness is not here: crying and fever redden a normal drum.
_NEVER_NORMAL = {
    ("position", "bulging"): "a bulging drum",
    ("position", "retracted"): "a retracted drum",
    ("air_fluid_level", YES): "an air-fluid level",
}


class Finding(Value):
    answer: str
    """The likeliest class, which is yes or no for something that is there or not."""
    probabilities: dict[str, float]


def findings_of(segment: SegmentPrediction, *, of_the_drum: bool) -> dict[str, Finding] | None:
    """The drum features, or the other findings. None from a model that has none."""
    return {
        name: Finding(answer=_likeliest(shares), probabilities=shares)
        for name, shares in segment.findings.items()
        if (name in DRUM_FEATURES) == of_the_drum
    } or None


def conditions_found(segment: SegmentPrediction, least: float = _PRESENT) -> list[str]:
    """The findings that name a disease and are at least that likely. At 0, all that the model looks for."""
    diseases = set(Condition) - {Condition.NORMAL}
    return [
        condition_of(name)
        for name, shares in segment.findings.items()
        if condition_of(name) in diseases and set(shares) == {YES, NO} and shares[YES] >= least
    ]


def against_normal(segment: SegmentPrediction, least: float = _PRESENT) -> list[str]:
    """In words, what the model sees that a normal ear does not have."""
    answers = [(name, _likeliest(shares)) for name, shares in segment.findings.items()]
    signs = [_NEVER_NORMAL[answer] for answer in answers if answer in _NEVER_NORMAL]
    mapped = (f"what may be a {lesion} on the drum" for lesion in segment.mapped)
    return [*map(title_of, conditions_found(segment, least)), *signs, *mapped]


def in_words(findings: Mapping[str, Finding]) -> str:
    """Such as "ventilation tube: yes (91%); myringitis: no (88%)"."""
    return "; ".join(
        f"{title_of(name)}: {title_of(one.answer)} ({percent(one.probabilities[one.answer])})"
        for name, one in findings.items()
    )


def _likeliest(shares: Mapping[str, float]) -> str:
    return max(shares, key=shares.__getitem__)

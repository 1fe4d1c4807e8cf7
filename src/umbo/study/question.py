"""What a participant is asked about each case, and their answer."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from umbo.errors import UmboError
from umbo.model.card import DRUM_FEATURES, Value
from umbo.records.signs import Colour, Position, Translucency, diagnosis_title
from umbo.study.cases import StudyCase
from umbo.vocabulary import NO, YES, Condition, title_of

MOST_DIAGNOSES, MOST_FINDINGS = 40, 20
FEATURE_CLASSES: dict[str, tuple[str, ...]] = dict.fromkeys(DRUM_FEATURES, (YES, NO)) | {
    name: tuple(map(str, choices))
    for name, choices in (("position", Position), ("colour", Colour), ("translucency", Translucency))
}


class Answer(Value):
    diagnosis: str | None = None
    """None where the case cannot be judged."""
    findings: dict[str, str] = Field(default_factory=dict)
    """Yes or no for each finding, and the class of each drum feature that could be told."""


class Question(Value):
    diagnoses: tuple[str, ...]
    findings: tuple[str, ...] = ()
    """Each is there or not."""
    features: tuple[str, ...] = ()
    """Among `FEATURE_CLASSES`. Each may be left blank."""
    may_pass: bool = False
    """Whether "cannot be judged" is an answer."""

    @model_validator(mode="after")
    def _fits_a_form(self) -> Self:
        if not 2 <= len(set(self.diagnoses)) <= MOST_DIAGNOSES:
            raise ValueError(f"There must be from 2 to {MOST_DIAGNOSES} diagnoses to choose from.")
        if len(self.findings) > MOST_FINDINGS:
            raise ValueError(f"Ask for at most {MOST_FINDINGS} findings.")
        if unknown := set(self.features) - set(FEATURE_CLASSES):
            raise ValueError(f'"{min(unknown)}" is not a drum feature.')
        return self

    @property
    def details(self) -> tuple[str, ...]:
        """All that is asked besides the diagnosis."""
        return *self.findings, *self.features

    def checked(self, answer: Answer) -> Answer:
        """With "no" for each finding that was not ticked. Raises for anything that was not on offer."""
        if answer.diagnosis is None and self.may_pass:
            return Answer()
        if answer.diagnosis not in self.diagnoses:
            raise UmboError("Choose a diagnosis.")
        offered = dict.fromkeys(self.findings, (YES, NO)) | {name: FEATURE_CLASSES[name] for name in self.features}
        for name, value in answer.findings.items():
            if value not in offered.get(name, ()):
                raise UmboError(f"That is no answer for {title_of(name)}. Reload the page.")
        return Answer(diagnosis=answer.diagnosis, findings=dict.fromkeys(self.findings, NO) | answer.findings)


def diagnosis_among(name: str, diagnoses: Sequence[str]) -> str:
    """In running text. Chronic otitis media takes in a perforation, unless that is a choice of its own."""
    return (
        diagnosis_title(Condition(name))
        if name in set(Condition) and Condition.PERFORATION in diagnoses
        else title_of(name)
    )


def in_clinical_order(names: set[str]) -> tuple[str, ...]:
    """Umbo's own conditions, then the user's. The order tells nothing of how common each is."""
    return (*(str(name) for name in Condition if name in names), *sorted(names - set(Condition)))


def findings_among(cases: Sequence[StudyCase]) -> tuple[str, ...]:
    """The findings, then the drum features, that any of these cases has a reference for."""
    names = {name for case in cases for name in case.findings}
    return *in_clinical_order(names - set(DRUM_FEATURES)), *(name for name in DRUM_FEATURES if name in names)


def question_for(cases: Sequence[StudyCase]) -> Question:
    """The diagnoses, findings and drum features that these cases have a reference for."""
    labels = {case.label for case in cases if case.label}
    if len(labels) < 2:
        raise UmboError("These cases have fewer than two diagnoses. Import class folders, or a table with labels.")
    names = findings_among(cases)
    return Question(
        diagnoses=in_clinical_order(labels),
        findings=tuple(name for name in names if name not in DRUM_FEATURES),
        features=tuple(name for name in DRUM_FEATURES if name in names),
    )

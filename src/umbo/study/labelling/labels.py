"""The form's answer as one label for each question, and back."""

from collections.abc import Mapping

from umbo.model.card import DIAGNOSIS
from umbo.study.labelling.consensus import Labels
from umbo.study.question import Answer, Question

CANNOT_BE_JUDGED = "?"
"""A class like any other when agreement is measured. A table reads it as no label."""


def questions_in(question: Question) -> tuple[str, ...]:
    return DIAGNOSIS, *question.details


def labels_of(diagnosis: str | None, findings: Mapping[str, str]) -> Labels:
    return {DIAGNOSIS: diagnosis or CANNOT_BE_JUDGED, **findings}


def as_answer(labels: Labels) -> Answer:
    """Without a diagnosis, the form has none chosen."""
    findings = dict(labels)
    diagnosis = findings.pop(DIAGNOSIS, "")
    return Answer(diagnosis=None if diagnosis == CANNOT_BE_JUDGED else diagnosis, findings=findings)

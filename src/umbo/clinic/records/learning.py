"""Which ears a model may learn from, and under what label."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func

from umbo.clinic.records.rules import same_person
from umbo.clinic.records.schema import visits
from umbo.clinic.records.visit import EarRecord, Visit
from umbo.vocabulary import Condition

MAY_BE_INDEPENDENT = (func.json_array_length(visits.c.blind_sides) > 0) | (
    visits.c.confirmed_by != visits.c.entries["examiner"].as_string()
)
"""Spares loading the visits that cannot yield a case."""


class LabelledPicture(NamedTuple):
    path: Path
    label: str
    patient: str | None


def label_of(ear: EarRecord) -> Condition | None:
    """The ear's one condition, if it has a good picture. A model's classes exclude each other."""
    conditions = set(ear.findings.conditions)
    if Condition.CHRONIC_OTITIS_MEDIA in conditions:
        conditions.discard(Condition.PERFORATION)  # which is how it shows
    return conditions.pop() if len(conditions) == 1 and ear.capture and ear.capture.shows_one_ear else None


def independent_cases(visit: Visit) -> Iterator[LabelledPicture]:
    """A diagnosis that may only echo the model would teach it its own mistakes."""
    second_person = visit.confirmed_by is not None and not same_person(visit.confirmed_by, visit.entries.examiner)
    for ear in visit.ears:
        if (label := label_of(ear)) and ear.capture and (ear.blind or second_person):
            yield LabelledPicture(ear.capture.pictures[0], label.value, patient=visit.entries.patient_id)

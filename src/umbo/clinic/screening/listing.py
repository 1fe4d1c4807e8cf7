"""Putting children on a day's list: all of them or, if a question is open, none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from umbo.clinic.records import Patient, Person, RecordError, Store
from umbo.clinic.records.patients import add_patient, correct_patient
from umbo.clinic.records.schema import listed_children
from umbo.clinic.screening.class_list import Child
from umbo.clinic.screening.days import Day, load_day
from umbo.clinic.screening.matching import Match, kept_ids, matches
from umbo.language import gettext

NEW = "new"
"""The answer that a child is none of the candidates."""


@dataclass(frozen=True, slots=True)
class Listed:
    patient_ids: list[str]
    added: int
    """The others were on the list already."""


def preview(store: Store, day: Day, children: Sequence[Child]) -> list[Match]:
    with store.database.reading() as connection:
        return matches(connection, children, day.id, day.held_on)


def put_on_list(store: Store, day: Day, children: Sequence[Child], answers: Mapping[int, str]) -> Listed:
    """`answers` has a patient's id or `NEW` for each child, by index, with candidates."""
    with store.database.writing() as connection:
        load_day(connection, day.id)
        kept, own = kept_ids(connection), select(*listed_children.c["patient_id", "id"]).filter_by(day_id=day.id)
        lines = {kept.get(patient_id, patient_id): line for patient_id, line in connection.execute(own)}
        found = matches(connection, children, day.id, day.held_on)
        chosen: dict[str, Patient] = {}
        for at, (child, match) in enumerate(zip(children, found, strict=True)):
            try:
                known = _chosen(match, answers.get(at))
                if known and known.id in chosen:
                    raise RecordError(gettext("Two rows cannot be the same patient. Leave one out, or choose again."))
                patient = (
                    _completed(connection, store, known, child.person)
                    if known
                    else add_patient(connection, child.person)
                )
            except RecordError as error:
                raise RecordError(gettext("%(label)s: %(text)s", label=child.person.label, text=error)) from None
            chosen[patient.id] = patient
            _write_line(
                connection, lines.get(patient.id), child, day_id=day.id, patient_id=patient.id, is_new=not known
            )
    return Listed(list(chosen), len(chosen.keys() - lines.keys()))


def differs(patient: Patient, person: Person) -> bool:
    """In a detail that both have. The record's stays."""
    pairs = ((getattr(patient, name), getattr(person, name)) for name in Person.model_fields)
    return any(own and listed and own != listed for own, listed in pairs)


def _chosen(match: Match, answer: str | None) -> Patient | None:
    if not match.candidates or answer == NEW:
        return match.known
    for candidate in match.candidates:
        if candidate.patient.id == answer:
            return candidate.patient
    raise RecordError(gettext("Say whether this child is already a patient."))


def _write_line(connection: Connection, line: int | None, child: Child, **new: object) -> None:
    said = {"group": child.group, "number": child.number, "age_months": child.age_months}
    if line is None:
        connection.execute(insert(listed_children), said | new | {"is_absent": False})
    elif given := {column: value for column, value in said.items() if value}:
        connection.execute(update(listed_children).filter_by(id=line).values(given))


def _completed(connection: Connection, store: Store, patient: Patient, listed: Person) -> Patient:
    """A record gains the details that it lacked."""
    details = Person(**{name: getattr(patient, name) or getattr(listed, name) for name in Person.model_fields})
    return correct_patient(connection, store.media, patient, details, by="Umbo", reason=gettext("Class list"))

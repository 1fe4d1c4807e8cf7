"""Values to and from their rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, Table, delete, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as sqlite_insert

from umbo.clinic.records import schema
from umbo.clinic.records.entries import Entries
from umbo.clinic.records.errors import NotFoundError, RecordError
from umbo.clinic.records.media_files import MediaFiles, release
from umbo.clinic.records.moved_visits import MOVE, forget_earlier_patients
from umbo.clinic.records.patient import Patient, now
from umbo.clinic.records.reviews import Review
from umbo.clinic.records.schema import study_cases
from umbo.clinic.records.visit import Amendment, Capture, FieldChange, Stage, Visit, VisitSummary
from umbo.core.protocol import Plan
from umbo.language import N_, format_moment, gettext
from umbo.vocabulary import Side

_NO_PATIENT = N_("There is no such patient. The record may have been deleted.")
_NO_VISIT = N_("There is no such visit. The record may have been deleted.")
_REVIEWS = select(schema.reviews, schema.contacts.c.name.label("reviewer")).join(schema.contacts).order_by("asked_at")


def load_patient(connection: Connection, patient_id: str) -> Patient:
    row = _one(connection, schema.patients, patient_id, _NO_PATIENT)
    if row["merged_into"]:
        raise RecordError(gettext("This patient's record was merged into another. Search for the patient again."))
    return Patient.model_validate(dict(row))


def load_visit(connection: Connection, media: MediaFiles, visit_id: str) -> Visit:
    row = _one(connection, schema.visits, visit_id, _NO_VISIT)
    captures = select(schema.captures).where(schema.captures.c.visit_id == visit_id).order_by("position")
    parts = {
        "entries": _entries(row),
        "patient": _patient_of(connection, row),
        "captures": [_capture(media, capture) for capture in connection.execute(captures).mappings()],
        "amendments": load_amendments(connection, schema.amendments.c.visit_id == visit_id),
        "reviews": load_reviews(connection, schema.reviews.c.visit_id == visit_id),
    }
    return Visit.model_validate(dict(row) | parts)


def load_amendments(connection: Connection, which: ColumnElement[bool]) -> list[Amendment]:
    columns = [schema.amendments.c[name] for name in Amendment.model_fields]
    found = connection.execute(select(*columns).where(which).order_by(schema.amendments.c.id))
    return [Amendment.model_validate(dict(row)) for row in found.mappings()]


def load_reviews(connection: Connection, which: ColumnElement[bool]) -> list[Review]:
    return [Review.model_validate(dict(row)) for row in connection.execute(_REVIEWS.where(which)).mappings()]


def write_review(connection: Connection, review: Review) -> None:
    times = {"asked_at": review.asked_at, "sent_at": review.sent_at}
    put(connection, schema.reviews, review.model_dump(mode="json", exclude={"reviewer"}) | times)


def load_summaries(
    connection: Connection, which: ColumnElement[bool], limit: int | None, offset: int
) -> list[VisitSummary]:
    visits, captures = schema.visits, schema.captures
    sides = select(func.group_concat(captures.c.side)).where(captures.c.visit_id == visits.c.id, ~captures.c.withdrawn)
    page = select(visits, sides.scalar_subquery().label("sides")).where(which).order_by(visits.c.started_s.desc())
    found = connection.execute(page.limit(limit).offset(offset)).mappings().all()
    patients = {one: load_patient(connection, one) for one in {row["patient_id"] for row in found} - {None}}
    return [
        VisitSummary(
            **{name: row[name] for name in ("id", "version", "started_at", "confirmed_by")},
            capture_sides=tuple(map(Side, row["sides"].split(","))) if row["sides"] else (),
            stage=Stage(row["stage"]),
            patient=patients.get(row["patient_id"]),
            entries=_entries(row),
            plan=row["plan"] and Plan.model_validate(row["plan"]),
        )
        for row in found
    ]


def load_earlier(connection: Connection, visit: Visit) -> list[VisitSummary]:
    """The patient's saved visits before this one, newest first."""
    if not visit.entries.patient_id:
        return []
    is_earlier = schema.visits.c.started_s < visit.started_at.timestamp()
    return load_summaries(connection, _saved_of(visit.entries.patient_id) & is_earlier, None, 0)


def load_saved_visits(connection: Connection, media: MediaFiles, patient_id: str) -> list[Visit]:
    """Oldest first."""
    ids = connection.scalars(select(schema.visits.c.id).where(_saved_of(patient_id)).order_by("started_s")).all()
    return [load_visit(connection, media, visit_id) for visit_id in ids]


def _saved_of(patient_id: str) -> ColumnElement[bool]:
    return (schema.visits.c.patient_id == patient_id) & (schema.visits.c.stage != Stage.DRAFT)


def visit_holding(connection: Connection, capture_id: str) -> str | None:
    return connection.scalar(select(schema.captures.c.visit_id).where(schema.captures.c.id == capture_id))


def visit_row(visit: Visit) -> dict[str, Any]:
    plain = {"id", "version", "started_at", "saved_at", "confirmed_by", "confirmed_at", "hides_reading", "sender"}
    return visit.model_dump(include=plain) | {
        "stage": visit.stage,
        "patient_id": visit.entries.patient_id,
        "started_s": visit.started_at.timestamp(),
        "shown_sides": sorted(visit.shown_sides),
        "blind_sides": sorted(visit.blind_sides),
        "entries": visit.entries.model_dump(mode="json", exclude={"patient_id"}),
        "plan": visit.plan and visit.plan.model_dump(mode="json"),
    }


def capture_row(capture: Capture, visit_id: str, position: int) -> dict[str, Any]:
    return capture.model_dump(mode="json", exclude={"pictures", "original"}) | {
        "visit_id": visit_id,
        "position": position,
        "made_at": capture.made_at,
        "pictures": [picture.name for picture in capture.pictures],
        "original": capture.original.name if capture.original else None,
        "model": capture.prediction.model,
    }


def put(connection: Connection, table: Table, row: dict[str, Any]) -> None:
    connection.execute(sqlite_insert(table).values(row).on_conflict_do_update(list(table.primary_key), set_=row))


def write_visit(connection: Connection, visit: Visit, before: Sequence[Capture] = ()) -> None:
    """Captures that were there before and are gone are deleted, with their files."""
    put(connection, schema.visits, visit_row(visit))
    connection.execute(update(schema.screening_visits).filter_by(visit_id=visit.id).values(outcome=None))
    for position, capture in enumerate(visit.captures):
        if capture not in before[position : position + 1]:
            put(connection, schema.captures, capture_row(capture, visit.id, position))
    delete_captures(connection, [old for old in before if old.id not in {capture.id for capture in visit.captures}])


def delete_captures(connection: Connection, captures: Sequence[Capture]) -> None:
    for capture in captures:
        delete_study_cases(connection, study_cases.c.capture_id == capture.id)
        release(connection, [*capture.pictures, *filter(None, [capture.original])])
        connection.execute(delete(schema.captures).where(schema.captures.c.id == capture.id))


def delete_study_cases(connection: Connection, which: ColumnElement[bool]) -> None:
    """Their files go with the next sweep."""
    files = select(study_cases.c.picture, study_cases.c.clip, study_cases.c.outlined).where(which)
    if names := [name for row in connection.execute(files) for name in row if name]:
        release(connection, [Path(name) for name in names])
        connection.execute(delete(study_cases).where(which))


def withdraw_from_studies(connection: Connection, before: Visit, after: Visit) -> None:
    """A consent is one patient's, and covers the captures that are still part of the visit."""
    holds = after.entries.research_consent and after.entries.patient_id == before.entries.patient_id
    if ids := [capture.id for capture in after.captures if capture.withdrawn or not holds]:
        delete_study_cases(connection, study_cases.c.capture_id.in_(ids))


def write_amendment(connection: Connection, amendment: Amendment, earlier: Visit | Patient) -> None:
    if isinstance(earlier, Visit):
        # Only the patient's id: the visit may have been moved to someone else when that patient is deleted.
        left_out: Any = dict.fromkeys(("patient", "amendments", "reviews"), True)
        left_out["captures"] = {"__all__": {"pictures", "original"}}
        about = {"visit_id": earlier.id, "earlier": earlier.model_dump(mode="json", exclude=left_out)}
    else:
        about = {"patient_id": earlier.id, "earlier": earlier.model_dump(mode="json")}
    connection.execute(insert(schema.amendments).values(amendment.model_dump() | about))


def write_departure(connection: Connection, before: Visit, after: Visit) -> None:
    """Tell a patient's record that a visit has left it. It takes no reason, which could name the other patient."""
    connection.execute(delete(schema.merged_visits).filter_by(visit_id=before.id))
    connection.execute(delete(schema.follow_ups).filter_by(visit_id=before.id))  # any outcome was that patient's
    connection.execute(delete(schema.reviews).filter_by(visit_id=before.id))  # and so was any second opinion
    if before.saved_at and before.patient:
        visit = gettext("Visit of %(when)s", when=format_moment(before.started_at))
        change = FieldChange(what=visit, before=gettext("this patient"), after=gettext("another patient"))
        trace = Amendment(made_at=now(), by=after.amendments[-1].by, reason=gettext("Visit moved"), changes=(change,))
        write_amendment(connection, trace, before.patient)


def without_earlier_patients(connection: Connection, visit: Visit) -> Visit:
    """Once its latest amendment is written."""
    if not any(change.entry == MOVE for amendment in visit.amendments for change in amendment.changes):
        return visit
    table = schema.amendments
    of_visit = table.c.visit_id == visit.id
    stored = [dict(row) for row in connection.execute(select(table).where(of_visit).order_by(table.c.id)).mappings()]
    forget_earlier_patients(stored)
    for row in stored:
        connection.execute(update(table).filter_by(id=row["id"]).values(row))
    return visit.model_copy(update={"amendments": tuple(load_amendments(connection, of_visit))})


def load_setting(connection: Connection, name: str, default: Any) -> Any:
    value = connection.scalar(select(schema.settings.c.value).where(schema.settings.c.name == name))
    return default if value is None else value


def write_setting(connection: Connection, name: str, value: Any) -> None:
    put(connection, schema.settings, {"name": name, "value": value})


def _one(connection: Connection, table: Table, wanted_id: str, if_missing: str) -> RowMapping:
    found = wanted_id.isascii() and connection.execute(select(table).where(table.c.id == wanted_id)).mappings().first()
    if not found:
        raise NotFoundError(gettext(if_missing))
    return found


def _entries(row: RowMapping) -> Entries:
    return Entries.model_validate(row["entries"] | {"patient_id": row["patient_id"]})


def _patient_of(connection: Connection, row: RowMapping) -> Patient | None:
    return load_patient(connection, row["patient_id"]) if row["patient_id"] else None


def _capture(media: MediaFiles, row: RowMapping) -> Capture:
    files = {
        "pictures": [media.path(name) for name in row["pictures"]],
        "original": media.path(row["original"]) if row["original"] else None,
    }
    return Capture.model_validate(dict(row) | files)

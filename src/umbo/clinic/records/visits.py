"""Visits and their captures."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, and_, delete, func, select

from umbo.clinic.records import rows, rules, schema
from umbo.clinic.records.database import Database
from umbo.clinic.records.entries import Entries
from umbo.clinic.records.errors import ConflictError, NotFoundError
from umbo.clinic.records.follow_ups import renew_follow_ups
from umbo.clinic.records.media_files import MediaFiles, claim, suffix_of
from umbo.clinic.records.patient import as_line, now
from umbo.clinic.records.planning import plan_of, protocol_for
from umbo.clinic.records.protocols import keep_version
from umbo.clinic.records.rules import replaced
from umbo.clinic.records.visit import (
    Capture,
    EarRecord,
    LabelledPicture,
    Sender,
    Stage,
    Visit,
    VisitSummary,
    label_of,
)
from umbo.core.protocol import Plan
from umbo.language import gettext
from umbo.vocabulary import Side

_MAY_BE_INDEPENDENT = (
    (func.json_array_length(schema.visits.c.blind_sides) > 0)
    | (schema.visits.c.confirmed_by != schema.visits.c.entries["examiner"].as_string())
    | schema.visits.c.id.in_(select(schema.reviews.c.visit_id))
)
"""Spares loading the visits that cannot yield a case."""


class Visits:
    """Each change names the `version` that it starts from, and returns the next or raises `ConflictError`.

    A change to a saved visit is an amendment, which needs `by` and may have a `reason`. If anyone but the confirmer
    amends the patient, the findings, the red flags or the picture, the visit waits to be confirmed again.
    """

    def __init__(self, database: Database, media: MediaFiles) -> None:
        self._database = database
        self._media = media

    def get(self, visit_id: str) -> Visit:
        with self._database.reading() as connection:
            return rows.load_visit(connection, self._media, visit_id)

    def find(
        self, *stages: Stage, patient_id: str | None = None, limit: int = 50, offset: int = 0
    ) -> list[VisitSummary]:
        """Newest first: `find(Stage.DRAFT)`, `find(Stage.UNCONFIRMED)`. With no stage, all that are saved."""
        with self._database.reading() as connection:
            return rows.load_summaries(connection, _among(stages, patient_id), limit, offset)

    def count(self, *stages: Stage, patient_id: str | None = None) -> int:
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).where(_among(stages, patient_id))).scalar_one()

    def each(self, *stages: Stage, patient_id: str | None = None) -> Iterator[Visit]:
        """As `find`, but whole, oldest first and without a limit."""
        return self._each(_among(stages, patient_id), schema.visits.c.started_s)

    def independent_cases(self) -> Iterator[LabelledPicture]:
        """Newest first. A diagnosis that may only echo the model would teach it its own mistakes."""
        for visit in self._each(_among((), None) & _MAY_BE_INDEPENDENT, schema.visits.c.started_s.desc()):
            second_person = visit.confirmed_by and not rules.same_person(visit.confirmed_by, visit.entries.examiner)
            for ear in visit.ears:
                is_independent = ear.blind or second_person or _reviewer_agrees(visit, ear)
                if (label := label_of(ear)) and ear.capture and is_independent:
                    yield LabelledPicture(ear.capture.pictures[0], label.value, patient=visit.entries.patient_id)

    def earlier(self, visit: Visit) -> list[VisitSummary]:
        """The patient's saved visits before this one, newest first."""
        with self._database.reading() as connection:
            return rows.load_earlier(connection, visit)

    def last_pictured(self, visit: Visit) -> dict[Side, EarRecord]:
        """Each ear at the patient's latest earlier visit that has a good picture of it."""
        found: dict[Side, EarRecord] = {}
        if patient_id := visit.entries.patient_id:
            started_s = schema.visits.c.started_s
            for earlier in self._each(
                _among((), patient_id) & (started_s < visit.started_at.timestamp()), started_s.desc()
            ):
                found = {ear.side: ear for ear in earlier.ears if ear.capture and ear.capture.shows_ear} | found
                if len(found) == len(Side):
                    break
        return found

    def put_back(self, visit_id: str, capture_id: str, *, version: int, by: str, reason: str = "") -> Visit:
        """Make a withdrawn capture part of its visit again."""
        return self._change(visit_id, version, lambda visit: rules.put_back(visit, capture_id), by, reason)

    def confirm(self, visit_id: str, *, version: int, by: str) -> Visit:
        """Every ear with a capture needs an answer. A draft is saved as well. The examiner may confirm."""
        return self._change(visit_id, version, lambda visit: rules.confirmed(visit, by))

    def attach_original(self, capture_id: str, original: Path | bytes, name: str = "") -> Visit:
        """Add the recording to a live capture once it has arrived. The version stays, and a retry changes nothing."""
        with self._media.written([(original, suffix_of(name))]) as paths, self._database.writing() as connection:
            before = self._holding(connection, capture_id)
            if rules.capture_in(before, capture_id).original:
                return before
            claim(connection, paths)
            after = rules.with_capture(before, capture_id, original=paths[0], original_name=as_line(name))
            rows.write_visit(connection, after, before.captures)
            return after

    def holding(self, capture_id: str) -> Visit:
        with self._database.reading() as connection:
            return self._holding(connection, capture_id)

    def capture(self, capture_id: str) -> Capture:
        return rules.capture_in(self.holding(capture_id), capture_id)

    def _each(self, which: ColumnElement[bool], order: ColumnElement[float]) -> Iterator[Visit]:
        """Each is read on its own, since one long read would hold up a deletion."""
        with self._database.reading() as connection:
            ids = connection.scalars(select(schema.visits.c.id).where(which).order_by(order)).all()
        for visit_id in ids:
            try:
                yield self.get(visit_id)
            except NotFoundError:
                continue

    def _change(
        self, visit_id: str, version: int, change: Callable[[Visit], Visit], by: str = "", reason: str = ""
    ) -> Visit:
        with self._database.writing() as connection:
            before = self._current(connection, visit_id, version)
            return commit(connection, self._media, before, change(before), by=by, reason=reason)

    def _current(self, connection: Connection, visit_id: str, version: int) -> Visit:
        visit = rows.load_visit(connection, self._media, visit_id)
        if visit.version != version:
            raise ConflictError(
                gettext("This visit was changed in another window. Reload it and make the change again.")
            )
        return visit

    def _holding(self, connection: Connection, capture_id: str) -> Visit:
        visit_id = capture_id.isascii() and rows.visit_holding(connection, capture_id)
        if not visit_id:
            raise NotFoundError(gettext("There is no such capture. It may have been removed."))
        return rows.load_visit(connection, self._media, visit_id)


def _reviewer_agrees(visit: Visit, ear: EarRecord) -> bool:
    return any(
        set(opinion.reply.answer.ear(ear.side).findings.conditions) == set(ear.findings.conditions)
        for opinion in visit.opinions
        if ear.side not in visit.pictured_since(opinion.reply)
    )


def blank_visit(connection: Connection, visit_id: str) -> Visit:
    hides = rows.load_setting(connection, "hide_reading", False)
    return Visit(id=visit_id, version=0, started_at=now(), hides_reading=hides)


def delete_visit(connection: Connection, visit: Visit) -> None:
    """Its media go with the next sweep."""
    rows.delete_captures(connection, visit.captures)
    connection.execute(delete(schema.visits).where(schema.visits.c.id == visit.id))


def commit(
    connection: Connection,
    media: MediaFiles,
    before: Visit,
    after: Visit,
    *,
    by: str = "",
    reason: str = "",
    sender: Sender | None = None,
) -> Visit:
    """Store the next version. A saved one gets its plan, and the patient's other visits follow from it."""
    plan = partial(_plan, connection, before)
    after = write(
        connection, before, rules.settle(before, replaced(after, sender=sender), by=by, reason=reason, plan=plan)
    )
    if after.saved_at:
        for patient in {visit.patient.id for visit in (before, after) if visit.saved_at and visit.patient}:
            review(connection, media, patient, after.started_at)
    return after


def review(connection: Connection, media: MediaFiles, patient_id: str, changed_at: datetime | None = None) -> None:
    """Plan a patient's visits again from that time on, since each rests on those before it, and renew what is due."""
    saved = rows.load_saved_visits(connection, media, patient_id)
    reason = gettext("The patient's other records changed")
    for at, visit in enumerate(saved):
        plan = partial(_plan, connection, visit)
        is_affected = changed_at is None or visit.started_at > changed_at
        if is_affected and plan(visit) != visit.plan:
            replanned = rules.settle(visit, replaced(visit, sender=None), by="Umbo", reason=reason, plan=plan)
            saved[at] = write(connection, visit, replanned)
    renew_follow_ups(connection, saved)


def _plan(connection: Connection, stored: Visit, visit: Visit) -> Plan | None:
    protocol = protocol_for(connection, stored)
    return plan_of(connection, visit, protocol) if protocol else None


def write(connection: Connection, before: Visit, after: Visit) -> Visit:
    """A version that `rules.settle` has made."""
    if after.plan and not before.plan:
        keep_version(connection, after.plan.protocol)
    rows.write_visit(connection, after, before.captures)
    rows.withdraw_from_studies(connection, before, after)
    if len(after.amendments) > len(before.amendments):
        rows.write_amendment(connection, after.amendments[-1], before)
        after = rows.without_earlier_patients(connection, after)
    if before.entries.patient_id not in (None, after.entries.patient_id):
        rows.write_departure(connection, before, after)
        after = replaced(after, reviews=())
    return after


def entered(connection: Connection, visit: Visit, entries: Entries) -> Visit:
    entries = Entries.model_validate(entries.model_dump(warnings=False))  # `model_copy` checks nothing
    patient = None if entries.patient_id is None else rows.load_patient(connection, entries.patient_id)
    return replaced(visit, entries=entries, patient=patient)


def _among(stages: tuple[Stage, ...], patient_id: str | None) -> ColumnElement[bool]:
    stage = schema.visits.c.stage
    chosen = stage.in_(stages) if stages else stage != Stage.DRAFT
    return chosen if patient_id is None else and_(schema.visits.c.patient_id == patient_id, chosen)

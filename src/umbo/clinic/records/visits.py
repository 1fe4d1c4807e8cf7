"""Visits and their captures."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, and_, delete, func, select

from umbo.clinic.records import rows, rules, schema
from umbo.clinic.records.database import Database
from umbo.clinic.records.entries import Entries
from umbo.clinic.records.errors import ConflictError, NotFoundError, RecordError
from umbo.clinic.records.media_files import MediaFiles, claim, suffix_of
from umbo.clinic.records.patient import as_line, new_id, now
from umbo.clinic.records.rules import replaced
from umbo.clinic.records.visit import (
    Capture,
    EarRecord,
    LabelledPicture,
    NewCapture,
    Stage,
    Visit,
    VisitSummary,
    label_of,
)
from umbo.io.media.encoding import as_jpeg
from umbo.language import gettext
from umbo.vocabulary import Side

_PICTURE_SIDE = 2048
_PICTURE_QUALITY = 95
_MAY_BE_INDEPENDENT = (func.json_array_length(schema.visits.c.blind_sides) > 0) | (
    schema.visits.c.confirmed_by != schema.visits.c.entries["examiner"].as_string()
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

    def start(self, entries: Entries | None = None) -> Visit:
        """A new draft. It needs no patient."""
        with self._database.writing() as connection:
            hides = rows.load_setting(connection, "hide_reading", False)
            blank = Visit(id=new_id(), version=0, started_at=now(), hides_reading=hides)
            return commit(connection, blank, _entered(connection, blank, entries or Entries()))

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
                if (label := label_of(ear)) and ear.capture and (ear.blind or second_person):
                    yield LabelledPicture(ear.capture.pictures[0], label.value, patient=visit.entries.patient_id)

    def history(self, patient_id: str, side: Side) -> list[EarRecord]:
        """One ear over time, oldest first: the saved visits at which it was examined."""
        visits = (visit for visit in self.each(patient_id=patient_id) if visit.entries.patient_id == patient_id)
        return [ear for visit in visits if (ear := visit.ear(side)).examined]

    def update(self, visit_id: str, entries: Entries, *, version: int, by: str = "", reason: str = "") -> Visit:
        """Replace what was entered. Readings are decided again where the age or a tympanogram changed.

        A hidden reading shows once its ear is answered, so send an ear's whole diagnosis in one update.
        """
        with self._database.writing() as connection:
            before = self._current(connection, visit_id, version)
            after = commit(connection, before, _entered(connection, before, entries), by=by, reason=reason)
        if before.entries.research_consent:  # which may have ended, and with it the copies in case sets
            self._media.sweep()
        return after

    def save(self, visit_id: str, *, version: int) -> Visit:
        """Turn a draft into an unconfirmed visit. It needs a patient and an examiner."""
        return self._change(visit_id, version, rules.saved)

    def put_back(self, visit_id: str, capture_id: str, *, version: int, by: str, reason: str = "") -> Visit:
        """Make a withdrawn capture part of its visit again."""
        return self._change(visit_id, version, lambda visit: rules.put_back(visit, capture_id), by, reason)

    def confirm(self, visit_id: str, *, version: int, by: str) -> Visit:
        """Every ear with a capture needs an answer. A draft is saved as well. The examiner may confirm."""
        return self._change(visit_id, version, lambda visit: rules.confirmed(visit, by))

    def discard(self, visit_id: str, *, version: int) -> None:
        """Delete a draft and its media."""
        with self._database.writing() as connection:
            visit = self._current(connection, visit_id, version)
            if visit.stage is not Stage.DRAFT:
                raise RecordError(gettext("A saved visit cannot be discarded. Amend it, or delete the patient."))
            rows.delete_captures(connection, visit.captures)
            connection.execute(delete(schema.visits).where(schema.visits.c.id == visit_id))
        self._media.sweep()

    def add_capture(self, visit_id: str, new: NewCapture, *, version: int, by: str = "", reason: str = "") -> Visit:
        """Store a capture with its reading. It is on the disk when this returns.

        If its id is already stored, nothing changes and the visit that holds it is returned, whatever `version` is.
        After a `ConflictError` the visit may be of someone else: keep the capture in a new draft.
        """
        if not re.fullmatch(r"[A-Za-z0-9_-]{8,64}", new.id) or not new.frames:
            raise RecordError(gettext('A capture needs a frame, and an id of 8 to 64 letters, digits, "-" or "_".'))
        side, name = Side(new.side), as_line(new.original_name)
        files: list[tuple[Path | bytes, str]]
        files = [(as_jpeg(frame.rgb(_PICTURE_SIDE), _PICTURE_QUALITY), ".jpg") for frame in new.frames]
        files += [] if new.original is None else [(new.original, suffix_of(name))]
        with self._media.written(files) as paths, self._database.writing() as connection:
            if holder := rows.visit_holding(connection, new.id):
                return rows.load_visit(connection, self._media, holder)
            before = self._current(connection, visit_id, version)
            capture = Capture(
                id=new.id,
                side=side,
                made_at=now(),
                pictures=tuple(paths[: len(new.frames)]),
                original=None if new.original is None else paths[-1],
                original_name=name,
                edit=as_line(new.edit),
                prediction=new.prediction,
                reading=rules.reading_in(before, new.prediction, side, name or "camera"),
            )
            claim(connection, paths)
            after = replaced(before, captures=(*before.captures, capture))
            return commit(connection, before, after, by=by, reason=reason)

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

    def set_side(
        self,
        visit_id: str,
        capture_id: str,
        side: Side,
        *,
        version: int,
        with_findings: bool = False,
        by: str = "",
        reason: str = "",
    ) -> Visit:
        """Correct one capture's side. Its reading is decided again with that ear's tympanogram."""
        return self._change(
            visit_id, version, lambda v: rules.moved(v, capture_id, Side(side), with_findings), by, reason
        )

    def swap_sides(self, visit_id: str, *, version: int, by: str = "", reason: str = "") -> Visit:
        """Exchange left and right in all captures, findings and tympanograms."""
        with self._database.writing() as connection:
            before = self._current(connection, visit_id, version)
            return commit(connection, before, rules.swapped(before), by=by, reason=reason, sides_swapped=True)

    def remove_capture(self, visit_id: str, capture_id: str, *, version: int, by: str = "", reason: str = "") -> Visit:
        """A draft's capture is deleted. A saved visit's is kept, as withdrawn."""
        visit = self._change(visit_id, version, lambda visit: rules.without_capture(visit, capture_id), by, reason)
        self._media.sweep()
        return visit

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
            return commit(connection, before, change(before), by=by, reason=reason)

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


def commit(
    connection: Connection, before: Visit, after: Visit, *, by: str = "", reason: str = "", sides_swapped: bool = False
) -> Visit:
    after = rules.settle(before, after, by=by, reason=reason, sides_swapped=sides_swapped)
    rows.write_visit(connection, after, before.captures)
    rows.withdraw_from_studies(connection, before, after)
    if len(after.amendments) > len(before.amendments):
        rows.write_amendment(connection, after.amendments[-1], before)
        after = rows.without_earlier_patients(connection, after)
    if before.entries.patient_id not in (None, after.entries.patient_id):
        rows.write_departure(connection, before, after)
    return after


def _entered(connection: Connection, visit: Visit, entries: Entries) -> Visit:
    entries = Entries.model_validate(entries.model_dump(warnings=False))  # `model_copy` checks nothing
    patient = None if entries.patient_id is None else rows.load_patient(connection, entries.patient_id)
    return replaced(visit, entries=entries, patient=patient)


def _among(stages: tuple[Stage, ...], patient_id: str | None) -> ColumnElement[bool]:
    stage = schema.visits.c.stage
    chosen = stage.in_(stages) if stages else stage != Stage.DRAFT
    return chosen if patient_id is None else and_(schema.visits.c.patient_id == patient_id, chosen)

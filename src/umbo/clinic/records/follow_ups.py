"""Who is waiting for what. A saved visit's steps make the entries, and a person or a later visit closes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, func, select, true, update

from umbo.clinic.records import rows
from umbo.clinic.records.database import Database
from umbo.clinic.records.errors import ConflictError, NotFoundError, RecordError
from umbo.clinic.records.media_files import MediaFiles
from umbo.clinic.records.overrule import key_of
from umbo.clinic.records.patient import Patient, as_line, new_id, now, signed
from umbo.clinic.records.planning import ear_facts
from umbo.clinic.records.schema import follow_ups, patients, visits
from umbo.clinic.records.visit import EarRecord, Visit
from umbo.core.protocol import Action, Step, View
from umbo.language import N_, gettext
from umbo.vocabulary import Condition


class Outcome(StrEnum):
    """Records store these, so none is ever renamed."""

    DONE = "done"
    NOT_NEEDED = "not_needed"
    DECLINED = "declined"
    UNREACHABLE = "unreachable"
    LATER_VISIT = "later_visit"
    """Umbo's to give, and to take back when that visit changes."""

    @property
    def words(self) -> str:
        return gettext(_OUTCOMES[self])


_OUTCOMES = {
    Outcome.DONE: N_("Was seen or treated"),
    Outcome.NOT_NEEDED: N_("No longer needed"),
    Outcome.DECLINED: N_("Chose not to go"),
    Outcome.UNREACHABLE: N_("Could not be reached"),
    Outcome.LATER_VISIT: N_("Seen at a later visit"),
}
_OPEN = dict.fromkeys(("outcome", "closed_at", "closed_by", "note", "later_visit_id"))
_IS_OPEN = follow_ups.c.outcome.is_(None)
_SOONEST_FIRST = (
    follow_ups.c.action != Action.SAME_DAY,
    follow_ups.c.due_on,
    case({action.value: action.rank for action in Action}, value=follow_ups.c.action),
)
_HIDES_THE_DRUM = {Condition.WAX, Condition.FOREIGN_BODY}
_NEEDS_NO_RECHECK = {Condition.NORMAL, Condition.TYMPANOSCLEROSIS}


@dataclass(frozen=True, slots=True)
class FollowUp:
    id: str
    visit_id: str
    examined_at: datetime
    patient: Patient
    step: Step
    due_on: date
    outcome: Outcome | None
    closed_at: datetime | None
    closed_by: str | None
    note: str | None
    later_visit_id: str | None


@dataclass(frozen=True, slots=True)
class Waiting:
    by_action: dict[Action, int]
    overdue: int


class FollowUps:
    def __init__(self, database: Database, media: MediaFiles) -> None:
        self._database = database
        self._media = media

    def waiting(self, action: Action | None = None, *, limit: int = 50, offset: int = 0) -> list[FollowUp]:
        """The longest overdue first, but a same-day step before all."""
        return self._find(
            _IS_OPEN & (follow_ups.c.action == action if action else true()), _SOONEST_FIRST, limit, offset
        )

    def closed(self, *, limit: int = 50, offset: int = 0) -> list[FollowUp]:
        """The latest first."""
        return self._find(follow_ups.c.closed_at.is_not(None), [follow_ups.c.closed_at.desc()], limit, offset)

    def of_patient(self, patient_id: str) -> list[FollowUp]:
        """Those that are open first."""
        theirs = follow_ups.c.visit_id.in_(select(visits.c.id).filter_by(patient_id=patient_id))
        return self._find(theirs, (~_IS_OPEN, follow_ups.c.closed_at.desc(), *_SOONEST_FIRST), None, 0)

    def count(self) -> Waiting:
        overdue = func.count().filter(follow_ups.c.due_on < now().date())
        counts = select(follow_ups.c.action, func.count(), overdue).where(_IS_OPEN).group_by(follow_ups.c.action)
        with self._database.reading() as connection:
            found = connection.execute(counts).all()
        totals = {action: total for action, total, _ in found}
        return Waiting({one: totals[one] for one in Action if one in totals}, sum(late for *_, late in found))

    def close(self, follow_up_id: str, outcome: Outcome | None, *, by: str, note: str = "") -> None:
        """Closing it twice in the same way does no harm."""
        if outcome in (None, Outcome.LATER_VISIT):
            raise RecordError(gettext("Choose an outcome."))
        said = {"outcome": outcome, "closed_by": signed(by), "note": as_line(note)}
        with self._database.writing() as connection:
            entry = _one(connection, follow_up_id)
            if entry.outcome is None:
                connection.execute(update(follow_ups).filter_by(id=entry.id).values(**said, closed_at=now()))
            elif any(getattr(entry, name) != value for name, value in said.items()):
                raise ConflictError(gettext("This entry is already closed. Reload the page."))

    def reopen(self, follow_up_id: str) -> bool:
        """False if a later visit has settled it meanwhile, or an amendment has taken its step away."""
        with self._database.writing() as connection:
            entry = _one(connection, follow_up_id)
            connection.execute(update(follow_ups).filter_by(id=entry.id).values(_OPEN))
            renew_follow_ups(connection, rows.load_saved_visits(connection, self._media, entry.patient.id))
            return any(again.outcome is None for again in _load(connection, [entry.id]))

    def _find(
        self, which: ColumnElement[bool], order: Sequence[ColumnElement[Any]], limit: int | None, offset: int
    ) -> list[FollowUp]:
        """The page is picked from the index alone, and only its rows are read."""
        page = select(follow_ups.c.id).where(which).order_by(*order, follow_ups.c.id).limit(limit).offset(offset)
        with self._database.reading() as connection:
            return _load(connection, connection.scalars(page).all())


def renew_follow_ups(connection: Connection, saved: Sequence[Visit]) -> None:
    """For one patient's saved visits, oldest first. An entry that a person closed stays as it is."""
    found = connection.execute(select(follow_ups).where(follow_ups.c.visit_id.in_([visit.id for visit in saved])))
    stored = {(row["visit_id"], row["key"]): dict(row) for row in found.mappings()}
    unwanted = {key: row["id"] for key, row in stored.items() if row["closed_by"] is None}
    for at, visit in enumerate(saved):
        steps = [*visit.steps, *(opinion.step for opinion in visit.opinions if opinion.is_due)]
        for key, step in {(visit.id, key_of(one)): one for one in steps if one.action is not Action.NONE}.items():
            if key in stored and key not in unwanted:
                continue
            row = _row(visit, step, saved[at + 1 :]) | {"id": unwanted.pop(key, None) or new_id()}
            if row != stored.get(key):
                rows.put(connection, follow_ups, row)
    connection.execute(delete(follow_ups).where(follow_ups.c.id.in_(unwanted.values())))


def _row(visit: Visit, step: Step, later: Sequence[Visit]) -> dict[str, object]:
    row: dict[str, object] = {"visit_id": visit.id, "key": key_of(step), "step": step.model_dump(mode="json")}
    row |= {"action": step.action, "due_on": visit.due_on(step)} | _OPEN
    if settling := next((one for one in later if _settles(one, step, visit)), None):
        row |= {"outcome": Outcome.LATER_VISIT, "closed_at": settling.started_at, "later_visit_id": settling.id}
    return row


def _settles(later: Visit, step: Step, visit: Visit) -> bool:
    """A specialist or a same-day assessment is somewhere else, so only a person can say what came of it."""
    sides = step.sides or [ear.side for ear in (visit if visit.examined else later).ears if ear.examined]
    ears = [(visit.ear(side), later.ear(side)) for side in sides]
    match step.action:
        case Action.CLINICIAN:
            done = [bool(later.confirmed_by) and again.findings.answered for _, again in ears]
        case Action.REPEAT:
            done = [bool(again.captures) or again.findings.answered for _, again in ears]
        case Action.RECHECK:
            done = [_is_rechecked(step, first, again) for first, again in ears]
        case _:
            done = []
    return bool(done) and all(done)


def _is_rechecked(step: Step, first: EarRecord, again: EarRecord) -> bool:
    """A test that asked for it is done again. A drum is seen again, and diagnosed if it was diagnosed before."""
    before, after = ear_facts(first), ear_facts(again)
    if step.of_hearing:
        return after.screen is not None
    is_of_trace = step.sides and first.tympanogram and set(before.findings) <= _NEEDS_NO_RECHECK
    if is_of_trace and again.tympanogram is None:
        return False
    is_seen = after.view is View.CLEAR and _HIDES_THE_DRUM.isdisjoint(after.findings)
    return is_seen and (again.findings.answered or not first.findings.answered)


def _one(connection: Connection, follow_up_id: str) -> FollowUp:
    for entry in _load(connection, [follow_up_id] if follow_up_id.isascii() else []):
        return entry
    raise NotFoundError(gettext("This entry is gone, since its visit has changed. Reload the page."))


def _load(connection: Connection, ids: Sequence[str]) -> list[FollowUp]:
    joined = follow_ups.join(visits, follow_ups.c.visit_id == visits.c.id).join(patients)
    wanted = select(follow_ups, visits.c.started_at, patients).select_from(joined).where(follow_ups.c.id.in_(ids))
    found = {row[follow_ups.c.id]: row for row in connection.execute(wanted).mappings()}
    return [
        FollowUp(
            **{name: row[follow_ups.c[name]] for name in ("id", "visit_id", "due_on", *_OPEN) if name != "outcome"},
            examined_at=row["started_at"],
            patient=Patient.model_validate({column.name: row[column] for column in patients.c}),
            step=Step.model_validate(row["step"]),
            outcome=row["outcome"] and Outcome(row["outcome"]),
        )
        for row in map(found.get, ids)
        if row
    ]

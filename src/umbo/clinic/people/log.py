"""Who did what to which record. Entries are only ever added, and name a patient by id alone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, insert, select, true

from umbo.clinic.people.accounts import Actor
from umbo.clinic.records import StorageError, Store
from umbo.clinic.records.patient import now
from umbo.clinic.records.schema import follow_ups, log, patients, visits
from umbo.language import N_, gettext
from umbo.values import Value


class Deed(StrEnum):
    OPENED = "opened"
    CAPTURED = "captured"
    CHANGED = "changed"
    SAVED = "saved"
    CONFIRMED = "confirmed"
    AMENDED = "amended"
    MERGED = "merged"
    FOLLOWED_UP = "followed_up"
    EXPORTED = "exported"
    DELETED = "deleted"
    SENT = "sent"
    RECEIVED = "received"
    REVIEWED = "reviewed"
    SIGNED_IN = "signed_in"
    WRONG_PASSWORD = "wrong_password"
    ROLE_SET = "role_set"
    PASSWORD_SET = "password_set"
    DEVICE_ENDED = "device_ended"

    @property
    def words(self) -> str:
        return gettext(_WORDS[self])


_WORDS = {
    Deed.OPENED: N_("Opened"),
    Deed.CAPTURED: N_("Captured"),
    Deed.CHANGED: N_("Changed"),
    Deed.SAVED: N_("Saved"),
    Deed.CONFIRMED: N_("Confirmed"),
    Deed.AMENDED: N_("Amended"),
    Deed.MERGED: N_("Merged records"),
    Deed.FOLLOWED_UP: N_("Follow-up"),
    Deed.EXPORTED: N_("Exported"),
    Deed.DELETED: N_("Deleted"),
    Deed.SENT: N_("Sent"),
    Deed.RECEIVED: N_("Received"),
    Deed.REVIEWED: N_("Reviewed"),
    Deed.SIGNED_IN: N_("Signed in"),
    Deed.WRONG_PASSWORD: N_("Wrong password"),
    Deed.ROLE_SET: N_("Role"),
    Deed.PASSWORD_SET: N_("New password"),
    Deed.DEVICE_ENDED: N_("Device signed out"),
}
_SAME_SITTING = timedelta(minutes=10)


class Entry(Value):
    made_at: datetime
    by: str
    is_typed: bool
    deed: Deed
    detail: str
    """An export's kind, a capture's id, or the account or device in question. Never anything of a patient's."""
    patient_id: str | None
    visit_id: str | None
    has_patient: bool
    """False once they are deleted."""
    has_visit: bool


class Log:
    """A full disk loses the entry and not the work, so that records can still be read and deleted."""

    def __init__(self, store: Store) -> None:
        self._database = store.database

    def add(
        self, deed: Deed, actor: Actor, *, patient_id: str | None = None, visit_id: str | None = None, detail: str = ""
    ) -> None:
        """A visit's patient is looked up."""
        with suppress(StorageError), self._database.writing() as connection:
            patient_id = patient_id or connection.scalar(select(visits.c.patient_id).filter_by(id=visit_id))
            connection.execute(insert(log), _row(deed, actor, detail, patient_id, visit_id))

    def add_follow_up(self, actor: Actor, follow_up_id: str) -> None:
        with self._database.reading() as connection:
            visit_id = connection.scalar(select(follow_ups.c.visit_id).filter_by(id=follow_up_id))
        self.add(Deed.FOLLOWED_UP, actor, visit_id=visit_id)

    def add_once(
        self, deed: Deed, actor: Actor, *, patient_id: str | None = None, visit_id: str | None = None, detail: str = ""
    ) -> None:
        """For what repeats, such as a reload or a draft that is being typed: one entry in ten minutes."""
        record = {"visit_id": visit_id} if visit_id else {"patient_id": patient_id}
        same = select(log.c.made_at, log.c.visit_id).filter_by(deed=deed, by=actor.name, detail=detail, **record)
        with self._database.reading() as connection:
            last = next((row for row in connection.execute(same.order_by(log.c.id.desc())) if row[1] == visit_id), None)
        if last is None or abs(now() - last.made_at) > _SAME_SITTING:
            self.add(deed, actor, patient_id=patient_id, visit_id=visit_id, detail=detail)

    def add_for_each(self, deed: Deed, actor: Actor, patient_ids: Iterable[str], detail: str = "") -> None:
        if entries := [_row(deed, actor, detail, patient_id, None) for patient_id in dict.fromkeys(patient_ids)]:
            with suppress(StorageError), self._database.writing() as connection:
                connection.execute(insert(log), entries)

    @contextmanager
    def deleting(self, actor: Actor, patient_ids: Sequence[str]) -> Iterator[None]:
        """Logs those of them who are gone afterwards, also if clearing their traces from the disk failed."""
        before = self._existing(patient_ids)
        try:
            yield
        finally:
            self.add_for_each(Deed.DELETED, actor, before - self._existing(patient_ids))

    def latest(self, patient_id: str | None = None, *, limit: int, offset: int = 0) -> list[Entry]:
        """Newest first. A patient's entries include those of their present visits and of merged records."""
        patient, visit = patients.alias(), visits.alias()
        found = (
            select(log, patient.c.id.is_not(None).label("has_patient"), visit.c.id.is_not(None).label("has_visit"))
            .outerjoin(patient, patient.c.id == log.c.patient_id)
            .outerjoin(visit, visit.c.id == log.c.visit_id)
            .where(_about(patient_id) if patient_id else true())
        )
        with self._database.reading() as connection:
            page = connection.execute(found.order_by(log.c.id.desc()).limit(limit).offset(offset)).mappings()
            return [Entry.model_validate(dict(row)) for row in page]

    def last_to_capture(self, visit_id: str) -> str | None:
        """Among those who were signed in."""
        theirs = select(log.c.by).filter_by(visit_id=visit_id, deed=Deed.CAPTURED, is_typed=False)
        with self._database.reading() as connection:
            return connection.scalar(theirs.order_by(log.c.id.desc()).limit(1))

    def _existing(self, patient_ids: Sequence[str]) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(patients.c.id).where(patients.c.id.in_(patient_ids))))


def _row(deed: Deed, actor: Actor, detail: str, patient_id: str | None, visit_id: str | None) -> dict[str, object]:
    who = {"by": actor.name, "is_typed": actor.account is None}
    return who | {"made_at": now(), "deed": deed, "detail": detail, "patient_id": patient_id, "visit_id": visit_id}


def _about(patient_id: str) -> ColumnElement[bool]:
    records = select(patients.c.id).where(patients.c.id == patient_id).cte(recursive=True)
    records = records.union(select(patients.c.id).where(patients.c.merged_into == records.c.id))
    theirs = select(visits.c.id).where(visits.c.patient_id == patient_id)
    return log.c.patient_id.in_(select(records.c.id)) | log.c.visit_id.in_(theirs)

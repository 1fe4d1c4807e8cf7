"""The cases that other clinics have sent. They are no patients of this one, so none can merge with any."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from umbo.clinic.exchange.case import Attachment, Case, next_revision
from umbo.clinic.exchange.keys import Address
from umbo.clinic.records import ConflictError, NotFoundError, RecordError, Store, rows
from umbo.clinic.records.patient import new_id, now
from umbo.clinic.records.patients import NEEDS_SCRUB
from umbo.clinic.records.reviews import Answer, Reply, short_code
from umbo.clinic.records.schema import contacts, received_media
from umbo.clinic.records.schema import received_cases as cases
from umbo.language import N_, gettext
from umbo.vocabulary import Side

_NO_CASE = N_("There is no such case. It may have been deleted.")


class State(StrEnum):
    WAITING = "waiting"
    ANSWERED = "answered"
    DELETED = "deleted"
    """Only its id and revision are left, so that the same file does not bring it back."""


_ORDER = {
    State.WAITING: (cases.c.urgency, cases.c.examined_s, cases.c.id),
    State.ANSWERED: (cases.c.reply_revision.desc(), cases.c.id),
}


@dataclass(frozen=True, slots=True)
class ReceivedCase:
    id: str
    """This clinic's own, made from the sender's address and the sender's id."""
    sender: str
    case: Case
    reply: Reply | None
    is_reply_sent: bool
    media: tuple[tuple[int, Side, bool], ...]
    """Each attachment's number, its side, and whether it is a clip."""

    @property
    def label(self) -> str:
        return self.case.name or self.case.identifier or gettext("Case %(code)s", code=short_code(self.case.id))

    @property
    def is_answered(self) -> bool:
        return self.reply is not None and self.reply.case_revision == self.case.revision

    def numbers(self, side: Side, *, clips: bool = False) -> list[int]:
        return [number for number, *kind in self.media if kind == [side, clips]]


class Queue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, state: State, limit: int, offset: int = 0) -> list[ReceivedCase]:
        """Those that wait, most urgent and then oldest first; or those answered, the latest first."""
        page = select(cases.c.id).filter_by(state=state).order_by(*_ORDER[state]).limit(limit).offset(offset)
        with self._store.database.reading() as connection:
            return [_load(connection, case_id) for case_id in connection.scalars(page).all()]

    def after(self, case_id: str) -> str | None:
        """The next that waits, for someone who passes this one over."""
        with self._store.database.reading() as connection:
            waiting = select(cases.c.id).filter_by(state=State.WAITING).order_by(*_ORDER[State.WAITING])
            ids = list(connection.scalars(waiting))
        at = ids.index(case_id) if case_id in ids else -1
        return next((one for one in ids[at + 1 :] + ids if one != case_id), None)

    def count(self, state: State) -> int:
        with self._store.database.reading() as connection:
            return connection.execute(select(func.count()).where(cases.c.state == state)).scalar_one()

    def count_unsent_replies(self) -> dict[str, int]:
        """For each address that has any reply."""
        counts = select(cases.c.address, func.count().filter(cases.c.reply_sent_s.is_(None)))
        with self._store.database.reading() as connection:
            found = connection.execute(counts.where(cases.c.reply_revision.is_not(None)).group_by(cases.c.address))
            return dict(found.all())

    def get(self, case_id: str) -> ReceivedCase:
        with self._store.database.reading() as connection:
            return _load(connection, case_id)

    def attachment(self, case_id: str, revision: int, number: int) -> tuple[bytes, bool]:
        """Its content and whether it is a clip. A page of an earlier revision gets none, since the sides may differ."""
        found = select(received_media.c.content, received_media.c.is_clip).filter_by(case_id=case_id, number=number)
        with self._store.database.reading() as connection:
            if row := connection.execute(found.join(cases).where(cases.c.revision == revision)).first():
                return row.content, row.is_clip
        raise NotFoundError(gettext("There is no such picture."))

    def answer(self, case_id: str, answer: Answer, *, revision: int, reply_revision: int = 0) -> None:
        """Or correct an answer. The revisions are those on the screen. The same answer twice is stored once."""
        with self._store.database.writing() as connection:
            received = _load(connection, case_id)
            case, earlier = received.case, received.reply
            if case.revision == revision and received.is_answered and earlier and earlier.answer == answer:
                return
            if (case.revision, earlier.revision if earlier else 0) != (revision, reply_revision):
                raise ConflictError(gettext("This case has changed or was answered meanwhile. Reload the page."))
            if any(received.numbers(side) and not answer.ear(side).words for side in Side):
                raise RecordError(
                    gettext("For each ear with a picture, give a diagnosis or ask for the picture again.")
                )
            reply = Reply(
                case=case.id,
                case_revision=case.revision,
                basis=case.basis,
                captures={ear.side: ear.capture for ear in case.ears if ear.capture},
                revision=next_revision(reply_revision),
                answered_at=now(),
                answer=answer,
            )
            stored = {"reply": reply.model_dump(mode="json"), "reply_revision": reply.revision, "reply_sent_s": None}
            connection.execute(update(cases).filter_by(id=case_id).values(state=State.ANSWERED, **stored))

    def delete(self, case_id: str) -> None:
        """With its pictures and its reply. The database is rewritten, as when a patient is deleted."""
        self._delete(cases.c.id == case_id)

    def delete_replied(self) -> None:
        """Every case whose reply has gone into a file."""
        self._delete((cases.c.state == State.ANSWERED) & cases.c.reply_sent_s.is_not(None))

    def _delete(self, which: ColumnElement[bool]) -> None:
        emptied = dict.fromkeys(("urgency", "examined_s", "reply_revision", "reply_sent_s", "reply", "content"))
        with self._store.database.writing() as connection:
            ids = select(cases.c.id).where(which)
            connection.execute(delete(received_media).where(received_media.c.case_id.in_(ids)))
            connection.execute(update(cases).where(which).values(state=State.DELETED, **emptied))
            rows.write_setting(connection, NEEDS_SCRUB, new_id())
        self._store.clean_up()


def take_in(connection: Connection, sender: Address, case: Case, attachments: Sequence[Attachment]) -> str:
    """Keep a case, unless that revision or a later one came before. Returns the count of `Received` that it adds to."""
    case_id = sha256(f"{sender} {case.id}".encode()).hexdigest()[:32]
    known = connection.execute(select(cases.c.revision, cases.c.state).filter_by(id=case_id)).first()
    if known and known.revision >= case.revision:
        return "deleted" if known.state == State.DELETED else "unchanged"
    row = {"id": case_id, "address": str(sender), "revision": case.revision, "state": State.WAITING}
    row |= {"urgency": case.urgency, "examined_s": case.examined_at.timestamp()}
    rows.put(connection, cases, row | {"content": case.model_dump(mode="json", exclude_defaults=True)})
    connection.execute(delete(received_media).filter_by(case_id=case_id))
    for number, attachment in enumerate(attachments):
        connection.execute(insert(received_media).values(case_id=case_id, number=number, **dict(attachment)))
    return "new" if not known else "returned" if known.state == State.DELETED else "updated"


def _load(connection: Connection, case_id: str) -> ReceivedCase:
    found = select(cases, contacts.c.name).join(contacts).where(cases.c.id == case_id, cases.c.state != State.DELETED)
    if not case_id.isascii() or not (row := connection.execute(found).first()):
        raise NotFoundError(gettext(_NO_CASE))
    media = select(*received_media.c["number", "side", "is_clip"]).filter_by(case_id=case_id).order_by("number")
    return ReceivedCase(
        id=case_id,
        sender=row.name,
        case=Case.model_validate(row.content),
        reply=row.reply and Reply.model_validate(row.reply),
        is_reply_sent=row.reply_sent_s is not None,
        media=tuple((number, Side(side), is_clip) for number, side, is_clip in connection.execute(media)),
    )

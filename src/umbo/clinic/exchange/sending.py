"""Make the file for one address: the visits that wait for it, and the replies to its cases."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from sqlalchemy import select, update

from umbo.clinic.exchange import file
from umbo.clinic.exchange.attachments import clip_of, pictures_of
from umbo.clinic.exchange.case import Attachment, Case, next_revision
from umbo.clinic.exchange.contacts import make_known
from umbo.clinic.exchange.describing import case_of
from umbo.clinic.exchange.file import Entry
from umbo.clinic.exchange.keys import Address, own_keys
from umbo.clinic.exchange.requests import Requests
from umbo.clinic.export import wording
from umbo.clinic.people import Actor, Deed, Log
from umbo.clinic.records import Stage, Store, Visit, rows
from umbo.clinic.records.patient import now
from umbo.clinic.records.reviews import Reply, Request
from umbo.clinic.records.rules import replaced
from umbo.clinic.records.schema import contacts, received_cases, reviews
from umbo.clinic.records.scratch import SCRATCH
from umbo.core.model.runtime import on_all_cores
from umbo.errors import UmboError, UsageError
from umbo.io.files import restrict, written_whole
from umbo.language import gettext
from umbo.progress import Progress, silently

_REPLIES_REPEAT_S = 30 * 24 * 3600  # in case a file is lost


@dataclass(slots=True)
class Outgoing:
    content: bytes = b""
    visits: list[Visit] = field(default_factory=list)
    replies: int = 0
    remarks: list[str] = field(default_factory=list)
    """What was left out, and why."""

    @property
    def summary(self) -> str:
        return gettext("Visits: %(visits)d. Replies: %(replies)d.", visits=len(self.visits), replies=self.replies)


@dataclass(frozen=True, slots=True)
class _Described:
    visit: Visit
    request: Request
    case: Case


def send(store: Store, to: Address, out: Path, *, with_names: bool = True, progress: Progress = silently) -> Outgoing:
    """Every unconfirmed visit waits for review, unless the address is one whose cases this clinic reviews."""
    _check_target(store, out)
    with store.database.writing() as connection:
        make_known(connection, to)
        is_reviewed_here = connection.scalar(select(received_cases.c.id).filter_by(address=str(to)))
    if not is_reviewed_here:
        Requests(store).ask_about_unconfirmed(to, Request())
    if not with_names:
        Requests(store).leave_names_out(to)
    outgoing = make_file(store, to, progress=progress)
    with written_whole(out) as stream:
        stream.write(outgoing.content)
    restrict(out)
    if is_reviewed_here and store.visits.count(Stage.UNCONFIRMED):
        outgoing.remarks.append(gettext("You review this clinic's cases, so it gets only the visits that you chose."))
    return outgoing


def make_file(
    store: Store,
    to: Address,
    only: Collection[str] | None = None,
    *,
    actor: Actor | None = None,
    progress: Progress = silently,
) -> Outgoing:
    """With `only`, those cases alone. What does not fit goes first in the next file."""
    keys, outgoing = own_keys(store), Outgoing()
    described, waiting = _describe_waiting(store, to, only)
    replies = _replies(store, to)
    lines = [Entry(clinic=store.settings().clinic_name).line(), *(Entry(reply=one).line() for one in replies.values())]
    room = file.MOST_BYTES - sum(map(len, lines))  # before packing, so the file is well within its limit
    without_clip = 0
    entries = on_all_cores(lambda one: _entry(one, store.folder / SCRATCH), described)
    with progress(gettext("Exporting"), len(described)) as advance:
        for one, (entry, remarks) in zip(described, entries, strict=True):
            if (room := room - len(line := entry.line())) < 0:
                break
            lines.append(line)
            outgoing.visits.append(one.visit)
            outgoing.remarks += remarks
            without_clip += one.request.with_clip and not any(attached.is_clip for attached in entry.attachments)
            advance(1)
    if without_clip:
        outgoing.remarks.append(gettext("Visits that went without a clip: %(count)d.", count=without_clip))
    if left := waiting - len(outgoing.visits):
        outgoing.remarks.append(gettext("Visits that did not fit: %(count)d. Make another file for them.", count=left))
    outgoing.content, outgoing.replies = file.seal(b"".join(lines), keys, to), len(replies)
    with store.database.writing() as connection:
        sent = [one.case.id for one in described[: len(outgoing.visits)]]
        connection.execute(update(reviews).where(reviews.c.id.in_(sent)).values(sent_at=now()))
        for case_id, reply in replies.items():
            unsent = update(received_cases).filter_by(id=case_id, reply_revision=reply.revision, reply_sent_s=None)
            connection.execute(unsent.values(reply_sent_s=time.time()))
        digest = sha256(outgoing.content).hexdigest()
        connection.execute(update(contacts).filter_by(address=str(to)).values(last_file=digest))
    Log(store).add_for_each(
        Deed.SENT, actor or Actor(), [visit.patient.id for visit in outgoing.visits if visit.patient]
    )
    return outgoing


def _check_target(store: Store, out: Path) -> None:
    """Only a file that can be made again is replaced."""
    if not out.parent.is_dir():
        raise UsageError(gettext('There is no folder "%(folder)s".', folder=out.parent))
    if not out.exists() or (out.is_file() and not out.stat().st_size):
        return
    if out.is_file() and out.stat().st_size <= file.MOST_BYTES:
        with store.database.reading() as connection:
            if sha256(out.read_bytes()).hexdigest() in connection.scalars(select(contacts.c.last_file)).all():
                return
    raise UsageError(gettext('"%(path)s" exists. Name a new file.', path=out))


def _describe_waiting(store: Store, to: Address, only: Collection[str] | None) -> tuple[list[_Described], int]:
    """As many as a file takes, and how many wait. A case that differs from the last one sent gets a new revision."""
    which = reviews.c.is_waiting & (reviews.c.address == str(to))
    described = []
    with store.database.writing() as connection:
        waiting = [review for review in rows.load_reviews(connection, which) if only is None or review.id in only]
        waiting.sort(key=lambda review: review.sent_at.timestamp() if review.sent_at else 0)
        for review in waiting[: file.MOST_CASES]:
            visit = rows.load_visit(connection, store.media, review.visit_id)
            case = case_of(connection, visit, review)
            said = case.model_dump_json(exclude_defaults=True), review.request.with_name, review.request.with_clip
            if (digest := sha256(repr(said).encode()).hexdigest()) != review.digest:
                review = replaced(review, digest=digest, revision=next_revision(review.revision))
                rows.write_review(connection, review)
            described.append(_Described(visit, review.request, replaced(case, revision=review.revision)))
    return described, len(waiting)


def _replies(store: Store, to: Address) -> dict[str, Reply]:
    sent_s = received_cases.c.reply_sent_s
    is_recent = sent_s.is_(None) | (sent_s > time.time() - _REPLIES_REPEAT_S)
    found = select(received_cases.c.id, received_cases.c.reply).filter_by(address=str(to))
    found = found.where(received_cases.c.reply.is_not(None), is_recent).order_by(sent_s.is_not(None), sent_s.desc())
    with store.database.reading() as connection:
        return {one: Reply.model_validate(reply) for one, reply in connection.execute(found.limit(file.MOST_REPLIES))}


def _entry(described: _Described, scratch: Path) -> tuple[Entry, list[str]]:
    """A picture that cannot go holds up nothing else. The sender and the reviewer are both told."""
    visit, request = described.visit, described.request
    attachments: list[Attachment] = []
    remarks = []
    for ear in visit.ears:
        try:
            for picture in pictures_of(ear, with_name=request.with_name):
                attachments.append(picture)
            if request.with_clip and ear.capture:
                attachments += filter(None, [clip_of(ear.capture, scratch, with_name=request.with_name)])
        except UmboError as error:
            which = f"{wording.patient_name(visit)}, {wording.ear_title(ear.side)}"
            has_picture = any(one.side is ear.side for one in attachments)
            outcome = gettext("Not all its pictures and clips went.") if has_picture else gettext("No picture went.")
            remarks.append(wording.labelled(which, f"{outcome} {error}"))
    return Entry(case=described.case, attachments=tuple(attachments)), remarks

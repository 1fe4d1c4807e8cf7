"""Take in a file of cases and replies: all of it in one transaction, or nothing."""

from collections import Counter
from dataclasses import dataclass
from typing import IO

from sqlalchemy import Connection, select

from umbo.clinic.exchange.attachments import check
from umbo.clinic.exchange.contacts import is_known, make_known
from umbo.clinic.exchange.file import UNSOUND, Entry, RefusedError, unseal
from umbo.clinic.exchange.keys import Address, stored_keys
from umbo.clinic.exchange.queue import take_in
from umbo.clinic.exchange.replies import land
from umbo.clinic.people import Actor, Deed, Log
from umbo.clinic.records import Store, rows
from umbo.clinic.records.errors import reporting
from umbo.clinic.records.reviews import Effect, Reply, short_code
from umbo.clinic.records.schema import reviews, visits
from umbo.clinic.records.scratch import SCRATCH
from umbo.io.media import MediaError, OwnFaultError
from umbo.language import N_, gettext

_REMARKS = {
    "deleted": N_("Not taken in, since the case or visit was deleted here, or moved to another patient: %(count)d."),
    "returned": N_("Cases that were deleted here, and have been sent anew: %(count)d."),
    "changed_meanwhile": N_("Replies to a visit that changed after it was sent: %(count)d."),
}


@dataclass(frozen=True, slots=True)
class Received:
    """Counts of visits. A reply updates its visit."""

    new: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    returned: int = 0
    """Among the new."""
    changed_meanwhile: int = 0
    """Among the updated."""
    has_replies: bool = False

    @property
    def remarks(self) -> list[str]:
        return [gettext(remark, count=count) for name, remark in _REMARKS.items() if (count := getattr(self, name))]

    @property
    def summary(self) -> list[str]:
        counts = {"new": self.new, "updated": self.updated, "unchanged": self.unchanged}
        return [gettext("New: %(new)d. Updated: %(updated)d. Unchanged: %(unchanged)d.", **counts), *self.remarks]


def receive(store: Store, file: IO[bytes], expected: Address | None = None, *, actor: Actor | None = None) -> Received:
    """From a known address, or from the `expected` one, which is known from then on."""

    def check_sender(sender: Address) -> None:
        with store.database.reading() as connection:
            if sender == expected or (expected is None and is_known(connection, sender)):
                return
        if expected:
            raise RefusedError(
                gettext("The file is from another sender, whose address ends in %(ending)s.", ending=sender.ending)
            )
        raise RefusedError(
            gettext(
                "The file is from an unknown sender, whose address ends in %(ending)s. "
                "Ask them for their address and add it, or give it to the command with --from.",
                ending=sender.ending,
            )
        )

    opened = unseal(file, stored_keys(store), check_sender)
    for entry in opened.entries:
        _check_attachments(store, entry)
    counts: Counter[str] = Counter()
    answered = []
    with store.database.writing() as connection:
        make_known(connection, opened.sender, opened.entries[0].clinic if opened.entries else "")
        for entry in opened.entries:
            if entry.case:
                counts[take_in(connection, opened.sender, entry.case, entry.attachments)] += 1
            if entry.reply:
                counts[outcome := _take_reply(connection, store, opened.sender, entry.reply)] += 1
                answered += [entry.reply.case] if outcome in ("updated", "changed_meanwhile") else []
        patients = connection.scalars(select(visits.c.patient_id).join(reviews).where(reviews.c.id.in_(answered))).all()
    counts.update(new=counts["returned"], updated=counts["changed_meanwhile"])
    Log(store).add_for_each(Deed.RECEIVED, actor or Actor(), patients)
    if counts["new"] + counts["updated"] > len(answered):
        Log(store).add(Deed.RECEIVED, actor or Actor(), detail="cases")
    return Received(**counts, has_replies=any(entry.reply for entry in opened.entries))


def _check_attachments(store: Store, entry: Entry) -> None:
    for attachment in entry.attachments if entry.case else ():
        try:
            with reporting():
                check(attachment, store.folder / SCRATCH)
        except OwnFaultError:
            raise
        except MediaError:
            assert entry.case
            cause = f"{'MP4' if attachment.is_clip else 'JPEG'}, {short_code(entry.case.id)}"
            raise RefusedError(gettext(UNSOUND, cause=cause)) from None


def _take_reply(connection: Connection, store: Store, sender: Address, reply: Reply) -> str:
    """Only the address that was asked can answer."""
    for review in rows.load_reviews(connection, (reviews.c.id == reply.case) & (reviews.c.address == str(sender))):
        if review.opinion and review.opinion.reply.order >= reply.order:
            return "unchanged"
        effect = land(connection, store.media, review, reply).effect
        return "changed_meanwhile" if effect is Effect.CHANGED_MEANWHILE else "updated"
    return "deleted"

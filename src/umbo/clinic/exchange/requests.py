"""The visits that this clinic has asked someone to review."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, func, select, update

from umbo.clinic.exchange.describing import basis_of, without_patient
from umbo.clinic.exchange.keys import Address
from umbo.clinic.records import ConflictError, Stage, Store, Visit, VisitSummary, rows
from umbo.clinic.records.patient import new_id, now
from umbo.clinic.records.reviews import LONGEST_COMMENT, Request, Review
from umbo.clinic.records.rules import replaced
from umbo.clinic.records.schema import reviews, visits
from umbo.language import gettext


@dataclass(frozen=True, slots=True)
class Offer:
    """A visit that could be sent, and its note as it would go without the name."""

    visit: VisitSummary
    nameless_note: str
    was_nameless: bool


class Requests:
    def __init__(self, store: Store) -> None:
        self._store = store

    def offers(self, visit_id: str | None, limit: int) -> list[Offer]:
        """That saved visit, or else the unconfirmed ones that nobody was asked about, newest first."""
        unasked = (visits.c.stage == Stage.UNCONFIRMED) & visits.c.id.not_in(select(reviews.c.visit_id))
        which = (visits.c.id == visit_id) & (visits.c.stage != Stage.DRAFT) if visit_id else unasked
        with self._store.database.reading() as connection:
            earlier = rows.load_reviews(connection, reviews.c.visit_id == visit_id)
            was_nameless = any(not review.request.with_name for review in earlier)
            return [
                Offer(visit, without_patient(connection, visit.entries.note, visit.patient), was_nameless)
                for visit in rows.load_summaries(connection, which, limit, 0)
                if visit.patient
            ]

    def ask(self, versions: Mapping[str, int], address: str, request: Request) -> list[str]:
        """About these visits, at the versions that the sender was shown. Returns the cases' ids."""
        with self._store.database.writing() as connection:
            chosen = []
            for visit_id, version in versions.items():
                visit = rows.load_visit(connection, self._store.media, visit_id)
                if visit.version != version or not visit.saved_at:
                    raise ConflictError(gettext("This visit was changed in another window."))
                chosen.append(visit)
                if not request.with_name and visit.patient:  # one question goes with all of them
                    question = without_patient(connection, request.question, visit.patient)
                    request = replaced(request, question=question[:LONGEST_COMMENT])
            return [_ask(connection, visit, address, request) for visit in chosen]

    def ask_about_unconfirmed(self, address: Address, request: Request) -> None:
        """Each that this reviewer has not been asked about as it stands. A name once left out stays out."""
        unconfirmed = select(visits.c.id).filter_by(stage=Stage.UNCONFIRMED).order_by(visits.c.started_s)
        with self._store.database.writing() as connection:
            for visit_id in connection.scalars(unconfirmed).all():
                visit = rows.load_visit(connection, self._store.media, visit_id)
                if (earlier := _review_by(visit, str(address))) is None:
                    is_nameless = any(not review.request.with_name for review in visit.reviews)
                    nameless = replaced(request, with_name=False, with_note=False)
                    _ask(connection, visit, str(address), nameless if is_nameless else request)
                elif not earlier.is_waiting and _has_changed_since_reply(visit, earlier):
                    rows.write_review(connection, replaced(earlier, is_waiting=True, asked_at=now()))

    def leave_names_out(self, address: Address) -> None:
        """Of all that waits for this reviewer. Text that nobody has checked for a name stays at home."""
        with self._store.database.writing() as connection:
            for review in rows.load_reviews(connection, reviews.c.is_waiting & (reviews.c.address == str(address))):
                if review.request.with_name:
                    request = replaced(review.request, with_name=False, with_note=False, question="")
                    rows.write_review(connection, replaced(review, request=request))

    def stop_waiting(self, case_id: str) -> None:
        """It goes into no further file. A reply that comes all the same still lands."""
        with self._store.database.writing() as connection:
            connection.execute(update(reviews).filter_by(id=case_id).values(is_waiting=False))

    def waiting(self, limit: int, offset: int = 0) -> list[tuple[Review, VisitSummary]]:
        """The longest wait first."""
        page = select(reviews.c.id).where(reviews.c.is_waiting).order_by(reviews.c.asked_at)
        return self._listed(page.limit(limit).offset(offset))

    def answered(self, limit: int, offset: int = 0) -> list[tuple[Review, VisitSummary]]:
        """The latest reply first."""
        latest = func.json_extract(reviews.c.opinions, "$[#-1].received_at")
        page = select(reviews.c.id).where(latest.is_not(None)).order_by(latest.desc())
        return self._listed(page.limit(limit).offset(offset))

    def count_waiting(self) -> dict[str, int]:
        """By address."""
        counts = select(reviews.c.address, func.count()).where(reviews.c.is_waiting).group_by(reviews.c.address)
        with self._store.database.reading() as connection:
            return dict(connection.execute(counts).all())

    def _listed(self, page: Select[Any]) -> list[tuple[Review, VisitSummary]]:
        with self._store.database.reading() as connection:
            ids = connection.scalars(page).all()
            found = {review.id: review for review in rows.load_reviews(connection, reviews.c.id.in_(ids))}
            theirs = visits.c.id.in_([review.visit_id for review in found.values()])
            summaries = {visit.id: visit for visit in rows.load_summaries(connection, theirs, None, 0)}
        return [(found[one], summaries[found[one].visit_id]) for one in ids]


def _ask(connection: Connection, visit: Visit, address: str, request: Request) -> str:
    """Asking again after a reply makes a new revision, which goes back into the reviewer's queue."""
    assert visit.patient
    if request.with_note and not request.with_name:
        request = replaced(request, note=without_patient(connection, visit.entries.note, visit.patient))
    review = _review_by(visit, address) or Review(
        id=new_id(), visit_id=visit.id, address=address, reviewer="", request=request, asked_at=now(), is_waiting=True
    )
    if not review.is_waiting:
        review = replaced(review, asked_at=now(), is_waiting=True, digest="", sent_at=None)
    rows.write_review(connection, replaced(review, request=request))
    return review.id


def _review_by(visit: Visit, address: str) -> Review | None:
    return next((review for review in visit.reviews if review.address == address), None)


def _has_changed_since_reply(visit: Visit, review: Review) -> bool:
    if review.opinion is None:
        return False
    return basis_of(visit) not in (review.opinion.reply.basis, review.applied and review.applied.basis_after)

"""What a reply does to its visit. It is always kept as an opinion, and amends only a visit that is as it was sent."""

from sqlalchemy import Connection

from umbo.clinic.exchange.describing import basis_of
from umbo.clinic.records import Entries, Visit, rows, visits
from umbo.clinic.records.media_files import MediaFiles
from umbo.clinic.records.overrule import Overrule, key_of, replaceable
from umbo.clinic.records.patient import now
from umbo.clinic.records.planning import plan_of, protocol_for
from umbo.clinic.records.reviews import SECOND_OPINION, Answer, Applied, Effect, Opinion, Reply, Review
from umbo.clinic.records.rules import confirmed, replaced
from umbo.core.protocol import Action, Step
from umbo.language import N_, gettext
from umbo.vocabulary import SERIOUS, Side


def land(connection: Connection, media: MediaFiles, review: Review, reply: Reply) -> Opinion:
    visit = rows.load_visit(connection, media, review.visit_id)
    by = f"{reply.answer.by[:100]} ({review.reviewer[:95]})"
    overrule = reply.overrule(visit.started_at.date(), by)
    if (entries := _entries_to_amend(visit, review, reply)) is None:
        effect = Effect.ALREADY_CONFIRMED if reply.basis == basis_of(visit) else Effect.CHANGED_MEANWHILE
    else:
        visit = _amended(connection, media, visit, entries, reply.answer, overrule)
        effect = Effect.CONFIRMED if visit.confirmed_by else Effect.AMENDED
        applied = Applied(basis_before=reply.basis, entries_before=entries, basis_after=basis_of(visit))
        review = replaced(review, applied=applied)
    retakes = tuple(side for side in Side if reply.answer.ear(side).retake) if overrule.action is Action.REPEAT else ()
    is_retaken = retakes and set(retakes) <= set(visit.pictured_since(reply))
    step = replaced(overrule.step, rule="second_opinion", reason=N_("The reviewer chose this step."), sides=retakes)
    is_due = not (effect.is_applied and visit.plan) and not is_retaken
    opinion = Opinion(reply=reply, by=by, received_at=now(), effect=effect, step=step, is_due=is_due)
    is_waiting = review.is_waiting and (reply.case_revision < review.revision or not review.digest)
    rows.write_review(connection, replaced(review, opinions=(*review.opinions, opinion), is_waiting=is_waiting))
    assert visit.patient
    visits.review(connection, media, visit.patient.id, visit.started_at)
    return opinion


def _entries_to_amend(visit: Visit, review: Review, reply: Reply) -> Entries | None:
    """A correction starts from what the first reply found, if nobody has changed the visit since that one."""
    basis, applied = basis_of(visit), review.applied
    is_as_last_reply_left_it = applied is not None and applied.basis_after == basis
    if applied and is_as_last_reply_left_it and reply.basis == applied.basis_before:
        return applied.entries_before.changed(research_consent=visit.entries.research_consent)
    return visit.entries if reply.basis == basis and (is_as_last_reply_left_it or not visit.confirmed_by) else None


def _amended(
    connection: Connection, media: MediaFiles, visit: Visit, entries: Entries, answer: Answer, overrule: Overrule
) -> Visit:
    diagnosed = {side for side in Side if answer.ear(side).findings.answered}
    for side in diagnosed:
        said = answer.ear(side).findings.model_dump(include={"conditions", "drum_not_seen"})
        entries = entries.with_ear(side, findings=entries.ear(side).findings.changed(**said))
    after = replaced(visit, entries=entries, confirmed_by=None, confirmed_at=None, sender=None)
    left_open = {ear.side for ear in after.ears if ear.captures or ear.findings.answered} - diagnosed
    if confirms := bool(diagnosed) and not left_open:
        after = confirmed(after, overrule.by)
    if protocol := protocol_for(connection, visit):
        steps = replaceable(plan_of(connection, after, protocol))
        keys = [key_of(step) for step in steps if not _outlasts(step, answer, left_open)]
        after = replaced(after, entries=entries.changed(overrule=replaced(overrule, replaces=tuple(keys))))
    # The reviewer may have seen the readings, so their diagnosis is not blind.
    seen = replaced(visit, shown_sides=visit.shown_sides | diagnosed)
    stored = visits.commit(connection, media, seen, after, by=overrule.by, reason=gettext(SECOND_OPINION))
    if confirms and not stored.confirmed_by:  # another reviewer's confirmation has just lapsed
        stored = visits.commit(connection, media, stored, confirmed(stored, overrule.by))
    return stored


def _outlasts(step: Step, answer: Answer, left_open: set[Side]) -> bool:
    """A referral stands for an ear left open, and for a serious diagnosis that came without one."""
    serious = {side for side in Side if set(answer.ear(side).findings.conditions).intersection(SERIOUS)}
    unsettled = left_open if answer.action.is_referral else left_open | serious
    return step.action.is_referral and not unsettled.isdisjoint(step.sides)

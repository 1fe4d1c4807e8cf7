"""What a visit and the patient's earlier visits tell the protocol, and the plan that comes of it."""

from collections.abc import Sequence
from math import inf

from sqlalchemy import Connection

from umbo.clinic.records import rows
from umbo.clinic.records.protocols import protocol_in_use, protocol_of
from umbo.clinic.records.visit import EarRecord, Visit, VisitSummary
from umbo.core.protocol import (
    Action,
    EarFacts,
    EarlierEar,
    EarlierVisit,
    Facts,
    Plan,
    Protocol,
    Question,
    Step,
    Suggestion,
    View,
    open_questions,
    plan_for,
)
from umbo.core.protocol.steps import merged
from umbo.language import N_
from umbo.vocabulary import SERIOUS, Side, agrees

_FOLLOW_UP_DAYS = 365
_AWAITS_DIAGNOSIS = Step(
    action=Action.CLINICIAN,
    within_days=2,
    rule="reading_hidden",
    reason=N_("The reading shows once a diagnosis is recorded for this ear."),
)
"""Any step that followed from a hidden reading would give it away."""


def protocol_for(connection: Connection, stored: Visit) -> Protocol | None:
    """A saved visit keeps the version that it used. One that was saved without a step never gets one."""
    if not stored.saved_at:
        return protocol_in_use(connection)
    return protocol_of(connection, stored.plan.protocol) if stored.plan else None


def plan_of(connection: Connection, visit: Visit, protocol: Protocol) -> Plan:
    return _plan(visit, _facts(connection, visit), protocol)


def plan_and_questions(connection: Connection, visit: Visit, protocol: Protocol) -> tuple[Plan, tuple[Question, ...]]:
    facts = _facts(connection, visit)
    return _plan(visit, facts, protocol), open_questions(facts, protocol)


def ear_facts(ear: EarRecord) -> EarFacts:
    unread = {one.whole for one in ear.captures if not (one.shows_ear if ear.reading_hidden else one.reading.diagnosis)}
    return EarFacts(
        side=ear.side,
        diagnosis=ear.findings.conditions,
        drum_not_seen=ear.findings.drum_not_seen,
        suggestion=_suggestion(ear),
        failed_tries=max(len(unread), int(ear.findings.drum_not_seen)),
        tympanogram=ear.tympanogram,
        hearing=ear.hearing,
    )


def _suggestion(ear: EarRecord) -> Suggestion | None:
    """A retake that reads as harmless does not cancel what another capture of the ear showed."""
    if ear.capture is None or ear.reading_hidden:
        return None
    chosen = ear.capture.reading.suggestion
    serious = [one.reading.diagnosis for one in ear.captures if one.reading.diagnosis in SERIOUS]
    return chosen.model_copy(update={"conditions": tuple(dict.fromkeys([*chosen.conditions, *serious]))})


def _facts(connection: Connection, visit: Visit) -> Facts:
    earlier, entries = rows.load_earlier(connection, visit), visit.entries
    recent = [one for one in earlier if _as_seen_from(visit, one).days_ago <= _FOLLOW_UP_DAYS]
    known = {side for one in recent for side in one.examined_sides}
    # An ear that is left out counts as not seen, unless this visit follows up the other one.
    ears = {ear.side: ear_facts(ear) for ear in visit.ears if ear.examined or ear.side not in known}
    return Facts(
        ears=tuple(
            ear.model_copy(update={"failed_tries": ear.failed_tries + (_last_step(side, recent) is Action.REPEAT)})
            for side, ear in ears.items()
        ),
        age_months=visit.age_months,
        symptoms=entries.symptoms,
        days=entries.symptom_days,
        red_flags=entries.red_flags,
        answers=entries.answers,
        earlier=tuple(_as_seen_from(visit, one) for one in earlier),
    )


def _last_step(side: Side, earlier: Sequence[VisitSummary]) -> Action | None:
    """Of the latest of these visits that examined the ear."""
    plans = (visit.plan for visit in earlier if visit.plan and side in visit.examined_sides)
    return next((steps[0].action for plan in plans for steps in plan.ears if side in steps[0].sides), None)


def _as_seen_from(visit: Visit, earlier: VisitSummary) -> EarlierVisit:
    ears = {side: earlier.entries.ear(side) for side in Side}
    return EarlierVisit(
        days_ago=max(0, (visit.started_at.date() - earlier.started_at.date()).days),
        ears=tuple(
            EarlierEar(
                side=side, diagnosis=ear.findings.conditions, hearing=ear.hearing.result if ear.hearing else None
            )
            for side, ear in ears.items()
        ),
    )


def _plan(visit: Visit, facts: Facts, protocol: Protocol) -> Plan:
    plan = plan_for(facts, protocol)
    ears = []
    for ear, steps in zip(facts.ears, plan.ears, strict=False):
        assert ear.side
        record = visit.ear(ear.side)
        if record.reading_hidden and record.capture and record.capture.shows_ear:
            steps = _awaiting_diagnosis(steps)
        elif record.findings.answered and not visit.confirmed_by:
            steps = merged([*steps, *_awaiting_confirmation(ear, steps, facts, protocol)])
        ears.append(steps)
    return plan.model_copy(update={"ears": tuple(ears)}) if ears else plan


def _awaiting_confirmation(ear: EarFacts, planned: Sequence[Step], facts: Facts, protocol: Protocol) -> list[Step]:
    """Until a clinician confirms the visit, a serious condition that was ticked or read is only suspected."""
    read = ear.suggestion.conditions if ear.suggestion else ()
    if not (suspected := tuple(name for name in SERIOUS if name in (*ear.diagnosis, *read))):
        return []
    suggestion = Suggestion(view=View.CLEAR, conditions=suspected)
    ears = (EarFacts(side=ear.side, suggestion=suggestion), *(other for other in facts.ears if other is not ear))
    is_models = not all(any(agrees(name, ticked) for ticked in ear.diagnosis) for name in suspected)
    steps = plan_for(facts.model_copy(update={"ears": ears}), protocol).ears[0]
    seen_within = min((step.within_days or 0 for step in planned if step.action.is_referral), default=inf)
    return [
        step.model_copy(update={"provisional": is_models})
        for step in steps
        if step.action is Action.CLINICIAN and (step.within_days or 0) < seen_within
    ]


def _awaiting_diagnosis(steps: Sequence[Step]) -> tuple[Step, ...]:
    """The protocol was not told of the picture, which is a good one, so it need not be taken again."""
    waiting = _AWAITS_DIAGNOSIS.model_copy(update={"sides": steps[0].sides})
    return merged([waiting, *(step for step in steps if step.action is not Action.REPEAT)])

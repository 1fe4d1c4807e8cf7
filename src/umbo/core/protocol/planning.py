"""The one pure function from the facts to a plan, with the safeguards that no protocol can switch off."""

from collections.abc import Iterator
from itertools import chain

from umbo.core.protocol.facts import YOUNG_INFANT_MONTHS, EarFacts, Facts, Question, View
from umbo.core.protocol.file import default_protocol
from umbo.core.protocol.rules import Clause, FixedRule, Protocol, Rule
from umbo.core.protocol.steps import Action, Evidence, Plan, Step, merged
from umbo.language import N_
from umbo.vocabulary import SAME_DAY, Symptom

_MOST_TRIES = 2
_UNPLANNED_DAYS = 7


def plan_for(facts: Facts, protocol: Protocol | None = None) -> Plan:
    """Every rule that holds adds its steps. Without any ear, the plan is that of one that was not seen."""
    protocol = protocol or default_protocol()
    facts = facts if facts.ears else facts.model_copy(update={"ears": (EarFacts(),)})
    unaided = facts.model_copy(
        update={"ears": tuple(ear.model_copy(update={"suggestion": None}) for ear in facts.ears)}
    )
    history = [step for rule in protocol.rules for step in _steps(rule, facts, unaided, None)]
    return Plan(
        protocol=protocol.version,
        history=merged([*_red_flag_steps(facts), *history]),
        ears=tuple(_ear_steps(protocol, facts, unaided, at) for at in range(len(facts.ears))),
    )


def open_questions(facts: Facts, protocol: Protocol | None = None) -> tuple[Question, ...]:
    """Of the age, the duration and the questions of yes or no: those unanswered whose answer could change a step."""
    protocol = protocol or default_protocol()
    # Two unknowns that both take the careful branch hide each other from a trial of either.
    assumed = {question for step in plan_for(facts, protocol).steps for question in step.would_settle}
    return tuple(
        question
        for question, answers in _possible_answers(facts, protocol).items()
        if question in assumed
        or len({_gist(plan_for(facts.model_copy(update=answer), protocol)) for answer in answers}) > 1
    )


def _possible_answers(facts: Facts, protocol: Protocol) -> dict[Question, list[dict[str, object]]]:
    """A number is tried in each range that the rules tell apart."""
    clauses = [clause for rule in protocol.rules for clause in rule.when]
    possible: dict[Question, list[dict[str, object]]] = {}
    if facts.age_months is None:
        ages = {age or 0 for clause in clauses for age in (clause.age_from_months, clause.age_under_months)}
        possible[Question.AGE] = [{"age_months": age} for age in {0, YOUNG_INFANT_MONTHS, *ages}]
    if facts.days is None and facts.symptoms:
        limits = [(clause.symptom_days, clause.symptom_days_under, clause.known_symptom_days) for clause in clauses]
        spans = {days or 0 for limit in limits for days in limit}
        possible[Question.DAYS] = [{"days": days} for days in {0, *spans}]
    for question in Question:
        if question.is_yes_or_no and question not in facts.answers:
            possible[question] = [{"answers": {**facts.answers, question: answer}} for answer in (True, False)]
    return possible


def _gist(plan: Plan) -> tuple[object, ...]:
    return tuple((step.urgency, frozenset(step.cautions)) for step in plan.steps)


def _red_flag_steps(facts: Facts) -> Iterator[Step]:
    today = Step(
        action=Action.SAME_DAY,
        within_days=0,
        rule=FixedRule.RED_FLAG.value,
        reason=SAME_DAY,
        source="WHO IMCI chart 2014; NICE QS185",
        status=(Evidence.SECOND_HAND,),
        red_flags=facts.all_red_flags,
    )
    if today.red_flags:
        yield today
    elif facts.has_unclear_flag:
        reason = N_("An entry under red flags was not understood, so it counts as one until it is corrected.")
        yield Step(action=Action.SAME_DAY, within_days=0, rule=FixedRule.UNCLEAR_RED_FLAG.value, reason=reason)
    elif Symptom.FEVER in facts.symptoms and facts.age_months is None:
        yield today.model_copy(
            update={
                "rule": FixedRule.FEVER_AGE_UNKNOWN.value,
                "reason": N_("A baby under three months with a fever must be seen the same day."),
                "would_settle": (Question.AGE,),
            }
        )


def _ear_steps(protocol: Protocol, facts: Facts, unaided: Facts, at: int) -> tuple[Step, ...]:
    ear = facts.ears[at]
    steps, covered = [], set[str]()
    for rule in protocol.rules:
        if own := _steps(rule, facts, unaided, at):
            steps += own
            covered.update(
                name for clause, _ in _holding(rule, facts, at) for name in clause.finding + clause.diagnosed
            )
    if set(ear.findings) - covered or (ear.view is View.CLEAR and not steps):
        reason = N_("The protocol has no rule for this finding, so a clinician should decide.")
        steps.append(_fixed(ear, FixedRule.NO_RULE, Action.CLINICIAN, reason))
    if ear.view is not View.CLEAR and all(step.action is Action.NONE for step in steps):
        action = Action.CLINICIAN if ear.failed_tries >= _MOST_TRIES else Action.REPEAT
        steps.append(_fixed(ear, FixedRule.NOT_SETTLED, action, N_("The ear has not been shown to be healthy.")))
    return merged(steps)


def _fixed(ear: EarFacts, rule: FixedRule, action: Action, reason: str) -> Step:
    return Step(
        action=action,
        within_days=0 if action is Action.REPEAT else _UNPLANNED_DAYS,
        rule=rule.value,
        reason=reason,
        sides=(ear.side,) if ear.side else (),
        provisional=bool(ear.suggested and ear.findings),
    )


def _steps(rule: Rule, facts: Facts, unaided: Facts, at: int | None) -> list[Step]:
    """For the ear at that place, or for the history. `unaided` is the same facts without the model."""
    if not (holding := _holding(rule, facts, at)):
        return []
    is_provisional = not _holding(rule, unaided, at)
    is_capped = is_provisional and not any(clause.rests_on_history for clause, _ in holding)
    assumed = [unknown for _, unknown in holding]
    side = None if at is None else facts.ears[at].side
    return [
        Step(
            action=Action.CLINICIAN if is_capped and then.action.is_referral else then.action,
            within_days=0 if then.action is Action.SAME_DAY else then.within_days,
            after_days=then.after_days,
            rule=rule.id,
            reason=rule.reason,
            cautions=(rule.caution,) if rule.caution else (),
            source=rule.source,
            status=rule.status,
            sides=(side,) if side else (),
            provisional=is_provisional,
            of_hearing=then.action is Action.RECHECK and all(clause.hearing for clause, _ in holding),
            would_settle=tuple(dict.fromkeys(chain(*assumed))) if all(assumed) else (),
        )
        for then in rule.then
    ]


def _holding(rule: Rule, facts: Facts, at: int | None) -> list[tuple[Clause, tuple[Question, ...]]]:
    ear = None if at is None else facts.ears[at]
    clauses = (clause for clause in rule.when if clause.is_of_an_ear == (ear is not None))
    return [(clause, unknown) for clause in clauses if (unknown := clause.assumptions(facts, ear)) is not None]

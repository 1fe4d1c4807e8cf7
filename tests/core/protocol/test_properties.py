"""Seeded random patients, under the default protocol and under edits that try to silence it."""

from random import Random

import pytest

from umbo.core.protocol import (
    Action,
    EarFacts,
    EarlierEar,
    EarlierVisit,
    Facts,
    Hearing,
    Protocol,
    Question,
    Suggestion,
    View,
    default_protocol,
    plan_for,
)
from umbo.core.tympanometry.entry import parse_entry
from umbo.vocabulary import Condition, RedFlag, Side, Symptom

DISEASES = [condition for condition in Condition if condition != "normal"]
FLAT = [parse_entry(entry) for entry in ("B", "B, ECV 0.2", "B, ECV 0.6", "B, ECV 3", "open")]
YES_OR_NO = [question for question in Question if question.is_yes_or_no]
SYMPTOMS = [symptom for symptom in Symptom if symptom != "recent_cold"]  # a cold explains, and is no worse


def some(rng, choices, most=2):
    return tuple(rng.sample(list(choices), rng.randint(0, most)))


def any_ear(rng, side):
    view, conditions = rng.choice(list(View)), some(rng, DISEASES) or ("normal",)
    suggestion = Suggestion(view=view, conditions=conditions if view == "clear" else (), possible=some(rng, Condition))
    return EarFacts(
        side=side,
        diagnosis=rng.choice([(), (), ("normal",), some(rng, DISEASES)]),
        suggestion=rng.choice([None, suggestion, suggestion, suggestion]),
        failed_tries=rng.randint(0, 2),
        tympanogram=rng.choice([None, None, None, rng.choice(FLAT)]),
        hearing=Hearing(screen=rng.choice([None, None, "pass", "refer"])),
    )


def any_visit(rng, conditions):
    ear = EarlierEar(side=rng.choice(list(Side)), diagnosis=conditions, hearing=rng.choice([None, "refer"]))
    return EarlierVisit(days_ago=rng.randint(1, 400), ears=[ear])


def patients(count):
    rng = Random(0)
    for _ in range(count):
        yield rng, Facts(
            ears=[any_ear(rng, side) for side in Side],
            age_months=rng.choice([None, 2, 5, 12, 60, 480]),
            symptoms=some(rng, Symptom, rng.choice([0, 2])),
            days=rng.choice([None, 1, 3, 20, 50]),
            answers={question: rng.random() < 0.5 for question in some(rng, YES_OR_NO)},
            earlier=[any_visit(rng, some(rng, Condition, 1)) for _ in range(rng.randint(0, 3))],
        )  # fmt: skip


def with_ear(facts, **changes):
    return {"ears": (facts.ears[0].model_copy(update=changes), facts.ears[1])}


def disease_for_normal(rng, facts):
    """In a patient without symptoms or a failed test, since a diagnosis may rightly explain those."""
    ear = facts.ears[0]
    is_plain = not (facts.symptoms or ear.tympanogram or ear.screen == "refer") and ear.findings == ("normal",)
    # Fluid in both ears of an adult is less worrying than in one.
    choices = [name for name in DISEASES if name != "effusion" or name not in facts.ears[1].findings]
    return with_ear(facts, diagnosis=(rng.choice(choices),)) if is_plain and ear.diagnosis else {}


WORSE = {
    "a symptom": lambda rng, facts: {"symptoms": (*facts.symptoms, rng.choice(SYMPTOMS))},
    "a red flag": lambda rng, facts: {"red_flags": (rng.choice(list(RedFlag)),)},
    "longer": lambda rng, facts: {} if facts.days is None else {"days": facts.days + rng.choice([1, 14, 42])},
    "a yes": lambda rng, facts: {"answers": {**facts.answers, rng.choice(YES_OR_NO): True}},
    "no age": lambda rng, facts: {} if any(ear.tympanogram for ear in facts.ears) else {"age_months": None},
    "failed hearing": lambda rng, facts: with_ear(facts, hearing=Hearing(screen="refer")),
    "a flat trace": lambda rng, facts: with_ear(facts, tympanogram=facts.ears[0].tympanogram or rng.choice(FLAT)),
    "another failed try": lambda rng, facts: with_ear(facts, failed_tries=facts.ears[0].failed_tries + 1),
    "an earlier infection": lambda rng, facts: {"earlier": (*facts.earlier, any_visit(rng, ["acute_otitis_media"]))},
    "a disease": disease_for_normal,
}


@pytest.mark.parametrize("change", WORSE)
def test_worse_input_never_gives_a_less_urgent_step(change):
    raised = 0
    for rng, facts in patients(500):
        before, after = plan_for(facts), plan_for(facts.model_copy(update=WORSE[change](rng, facts)))
        assert after.step.urgency <= before.step.urgency, facts
        assert soonest_referral(after) <= soonest_referral(before), facts
        raised += after.steps != before.steps
    assert raised


def soonest_referral(plan):
    return min((step.within_days for step in plan.steps if step.action.is_referral), default=9999)


def test_the_model_alone_never_sends_anyone_to_a_specialist():
    for _, facts in patients(300):
        ears = [EarFacts(side=ear.side, suggestion=ear.suggestion) for ear in facts.ears]
        assert plan_for(Facts(ears=ears, age_months=facts.age_months)).step.action.rank >= Action.CLINICIAN.rank


def test_no_edit_silences_a_red_flag_or_calls_an_unsettled_ear_fine():
    all_is_well = {"id": "fine", "when": [{"finding": list(Condition)}], "then": [{"action": "none"}], "reason": "OK"}
    for rng, facts in patients(300):
        rules = [all_is_well, *some(rng, default_protocol().rules, 3)]
        protocol = Protocol(name="Careless", edition="1", rule=rules)
        for ear, steps in zip(facts.ears, plan_for(facts, protocol).ears, strict=True):
            assert ear.view == "clear" or steps[0].action != "none"
        flagged = facts.model_copy(update=WORSE["a red flag"](rng, facts))
        assert plan_for(flagged, protocol).step.action == "same_day"

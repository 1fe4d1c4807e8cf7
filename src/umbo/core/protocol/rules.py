"""A protocol's rules, and when each holds. The comments at the head of `default.toml` explain every key."""

import hashlib
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from umbo.core.protocol import course
from umbo.core.protocol.facts import EarFacts, Facts, Question, View
from umbo.core.protocol.steps import Action, Evidence
from umbo.core.tympanometry.meaning import Pattern, interpret
from umbo.values import Value
from umbo.vocabulary import DIAGNOSES, Symptom


class FixedRule(StrEnum):
    """The rules that no protocol can change."""

    RED_FLAG = "red_flag"
    UNCLEAR_RED_FLAG = "unclear_red_flag"
    FEVER_AGE_UNKNOWN = "fever_age_unknown"
    NOT_SETTLED = "not_settled"
    NO_RULE = "no_rule"


def _known_condition(name: str) -> str:
    if name not in DIAGNOSES:
        raise ValueError(f'"{name}" is no condition. Choose from {", ".join(sorted(DIAGNOSES))}')
    return name


def _yes_or_no(question: Question) -> Question:
    if not question.is_yes_or_no:
        raise ValueError(f'"{question}" is no question of yes or no')
    return question


Conditions = tuple[Annotated[str, AfterValidator(_known_condition)], ...]
YesOrNo = Annotated[Question, AfterValidator(_yes_or_no)]
Count = Annotated[int, Field(strict=True, ge=0, le=3650)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]


class _Written(Value):
    model_config = ConfigDict(extra="forbid")


class Clause(_Written):
    """It holds when all its keys do. A key with a list holds when any of the list does."""

    finding: Conditions = ()
    diagnosed: Conditions = ()
    possible: Conditions = ()
    not_diagnosed: Conditions = ()
    view: tuple[View, ...] = ()
    failed_tries: Count | None = None
    tries_under: Count | None = None
    other_ear: Literal["same", "different"] | None = None
    tympanogram: tuple[Pattern, ...] = ()
    hearing: Literal["refer", "refer_again", "not_passed"] | None = None
    lasted_days: Count | None = None
    earlier: Conditions = ()
    earlier_within_days: Count | None = None

    symptom: tuple[Symptom, ...] = ()
    no_symptom: tuple[Symptom, ...] = ()
    neither_ear_diagnosed: Conditions = ()
    age_from_months: Count | None = None
    age_under_months: Count | None = None
    symptom_days: Count | None = None
    symptom_days_under: Count | None = None
    known_symptom_days: Count | None = None
    yes: YesOrNo | None = None
    unless_no: YesOrNo | None = None
    episodes: Count | None = None
    episodes_within_days: Count | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        given = self.model_fields_set
        if not given or any(getattr(self, key) == () for key in given):
            raise ValueError("an empty clause or list would hold for everyone")
        for key, needed in _NEEDS.items():
            if key in given and needed not in given:
                raise ValueError(f"{key} needs {needed} beside it")
        if self.age_under_months is not None and self.age_under_months <= (self.age_from_months or 0):
            raise ValueError("no age is in this range")
        return self

    @cached_property
    def is_of_an_ear(self) -> bool:
        return not self.model_fields_set.isdisjoint(_OF_AN_EAR)

    @cached_property
    def rests_on_history(self) -> bool:
        """Or on the hearing. Only then may a suggestion lead to more than `clinician`."""
        return not self.model_fields_set.isdisjoint(_OF_THE_HISTORY)

    def assumptions(self, facts: Facts, ear: EarFacts | None) -> tuple[Question, ...] | None:
        """What is unknown and must be taken the careful way for it to hold. None when it does not hold."""
        unknown = []
        for checks in (self._of_the_ear(facts, ear) if ear else (), self._of_the_patient(facts)):
            for holds in checks:
                if holds is False:
                    return None
                if isinstance(holds, Question):
                    unknown.append(holds)
        return tuple(dict.fromkeys(unknown))

    def _of_the_ear(self, facts: Facts, ear: EarFacts) -> Iterator[bool | Question]:
        if self.finding:
            yield _any_in(self.finding, ear.findings)
        if self.diagnosed:
            yield _any_in(self.diagnosed, ear.diagnosis)
        if self.possible:
            yield _any_in(self.possible, ear.possible)
        if self.view:
            yield ear.view in self.view
        yield not _any_in(self.not_diagnosed, ear.diagnosis)
        yield ear.failed_tries >= (self.failed_tries or 0)
        if self.tries_under is not None:
            yield ear.failed_tries < self.tries_under
        if self.other_ear:
            others = [other for other in facts.ears if ear.side and other.side not in (None, ear.side)]
            is_same = any(_any_in(self.finding, other.findings) for other in others)
            is_known = is_same or any(other.view is View.CLEAR for other in others)
            yield is_same == (self.other_ear == "same") if is_known else Question.OTHER_EAR
        if self.tympanogram:
            trace = ear.tympanogram
            yield trace is not None and interpret(trace, facts.age_months).pattern in self.tympanogram
        if self.hearing == "not_passed" and ear.screen is None:
            yield Question.HEARING
        elif self.hearing:
            yield ear.screen == "refer" and (self.hearing != "refer_again" or course.failed_last_screen(ear, facts))
        if self.lasted_days:
            yield course.days_lasted(self.finding, ear, facts) >= self.lasted_days
        if self.earlier:
            since = course.days_since(self.earlier, ear, facts)
            yield since is not None and (self.earlier_within_days is None or since <= self.earlier_within_days)

    def _of_the_patient(self, facts: Facts) -> Iterator[bool | Question]:
        age, days = facts.age_months, facts.days
        if self.symptom:
            yield _any_in(self.symptom, facts.symptoms)
        yield not _any_in(self.no_symptom, facts.symptoms)
        if self.neither_ear_diagnosed:
            yield not any(_any_in(self.neither_ear_diagnosed, ear.diagnosis) for ear in facts.ears)
        if self.age_from_months:
            yield Question.AGE if age is None else age >= self.age_from_months
        if self.age_under_months:
            yield Question.AGE if age is None else age < self.age_under_months
        if self.symptom_days:
            yield Question.DAYS if days is None else days >= self.symptom_days
        if self.symptom_days_under is not None:
            yield Question.DAYS if days is None else days < self.symptom_days_under
        if self.known_symptom_days:
            yield days is not None and days >= self.known_symptom_days
        if self.yes:
            yield facts.answers.get(self.yes, False)
        if self.unless_no:
            yield facts.answers.get(self.unless_no, self.unless_no)
        if self.episodes:
            yield course.episodes(facts, self.episodes_within_days or 0) >= self.episodes


_OF_AN_EAR = {
    *("finding", "diagnosed", "possible", "not_diagnosed", "view", "failed_tries"),
    *("tries_under", "tympanogram", "hearing", "earlier"),
}
_OF_THE_HISTORY = {"symptom", "yes", "hearing", "lasted_days", "earlier", "episodes"}
_NEEDS = {
    "other_ear": "finding",
    "lasted_days": "finding",
    "earlier_within_days": "earlier",
    "symptom_days": "symptom",
    "symptom_days_under": "symptom",
    "known_symptom_days": "symptom",
    "episodes": "episodes_within_days",
    "episodes_within_days": "episodes",
}


def _any_in(wanted: tuple[str, ...], found: tuple[str, ...]) -> bool:
    return not set(wanted).isdisjoint(found)


class Then(_Written):
    action: Action
    within_days: Count | None = None
    after_days: Count | None = None

    @model_validator(mode="after")
    def _has_its_time(self) -> Self:
        if self.action in (Action.SAME_DAY, Action.NONE):
            if self.within_days is not None:
                raise ValueError(f"{self.action} takes no within_days")
        elif self.within_days is None:
            raise ValueError(f"{self.action} needs within_days")
        if self.after_days and (self.action is not Action.RECHECK or self.after_days >= (self.within_days or 0)):
            raise ValueError("after_days is for a recheck, and is less than within_days")
        return self


class Rule(_Written):
    id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
    when: Annotated[tuple[Clause, ...], Field(min_length=1)]
    """Any of them."""
    then: Annotated[tuple[Then, ...], Field(min_length=1)]
    reason: Text
    caution: Text | None = None
    source: Annotated[str, StringConstraints(max_length=400)] = ""
    status: Annotated[tuple[Evidence, ...], Field(min_length=1)] = (Evidence.LOCAL,)

    @model_validator(mode="after")
    def _leaves_the_fixed_rules(self) -> Self:
        if self.id in list(FixedRule):
            raise ValueError("this rule is built in, and cannot be changed")
        if any(then.action is Action.NONE for then in self.then):
            for clause in self.when:
                if not (clause.finding or clause.diagnosed) or set(clause.view) - {View.CLEAR}:
                    raise ValueError("none is only for a finding in an ear that was clearly seen")
        return self


class Protocol(_Written):
    name: Text
    edition: Text
    approved_by: Annotated[str, StringConstraints(strip_whitespace=True, max_length=400)] = ""
    rules: Annotated[tuple[Rule, ...], Field(alias="rule", min_length=1)]

    @model_validator(mode="after")
    def _names_each_rule_once(self) -> Self:
        ids = [rule.id for rule in self.rules]
        if twice := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f'two rules have the id "{twice[0]}"')
        return self

    def __hash__(self) -> int:
        return hash(self.version)

    @cached_property
    def version(self) -> str:
        """Such as "Umbo default 1 (3fa1c2d9)". Any edit changes the digest, but for comments and layout."""
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()
        return f"{self.name} {self.edition} ({digest[:8]})"

    @property
    def sentences(self) -> list[str]:
        """Those that a reader sees, and that a catalogue may translate."""
        return list(dict.fromkeys(text for rule in self.rules for text in (rule.reason, rule.caution) if text))

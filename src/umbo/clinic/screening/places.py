"""Where each child of a screening day stands.

A visit counts for the patient whose it is now, so one that is moved, merged or deleted needs no bookkeeping here.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Connection, Row, Text, exists, select, type_coerce, update

from umbo.clinic.records import EarRecord, Stage, StorageError, Store, Visit, rows
from umbo.clinic.records.patient import months_between
from umbo.clinic.records.planning import ear_facts
from umbo.clinic.records.schema import listed_children, patients, screening_visits, visits
from umbo.clinic.screening.days import Day
from umbo.clinic.screening.matching import kept_ids
from umbo.core.protocol import EarFacts, Register, RegisterRow, Step, Suggestion
from umbo.values import Value

_Row = Row[*tuple[Any, ...]]


class Outcome(Value):
    """What the register shows of a saved visit. It is kept beside the visit, which is too slow to load by hundreds."""

    ears: tuple[EarFacts, ...]
    steps: tuple[Step, ...]
    age_months: float | None
    pictures: int
    retakes: int

    @classmethod
    def of(cls, visit: Visit) -> Self:
        taken = [capture for ear in visit.ears for capture in ear.captures if not capture.cut_from]
        return cls(
            ears=tuple(_shown(ear) for ear in visit.ears if ear.examined),
            steps=visit.steps,
            age_months=visit.age_months,
            pictures=len(taken),
            retakes=sum(not capture.shows_ear for capture in taken),
        )


def _shown(ear: EarRecord) -> EarFacts:
    """An examiner's diagnosis is marked as a suggestion is, until a clinician has confirmed it."""
    facts = ear_facts(ear)
    if ear.stage is Stage.CONFIRMED:
        return facts.model_copy(update={"tympanogram": None})
    suggestion = Suggestion(view=facts.view, conditions=facts.findings)
    return EarFacts(side=ear.side, suggestion=suggestion, hearing=ear.hearing)


@dataclass(frozen=True, slots=True)
class Place:
    patient_id: str
    row: RegisterRow
    """Its key is the saved visit's id."""
    is_begun: bool
    """A visit is open, and not saved."""
    is_listed: bool
    """Otherwise a visit of the day was given to this patient."""


def places_of(store: Store, day: Day) -> list[Place]:
    """One for each child, in the order of the list."""
    outcomes = defaultdict[str, dict[str, Outcome]](dict)
    begun, renewed = set[str](), list[tuple[_Row, Outcome]]()
    with store.database.reading() as connection:
        lines: dict[str, _Row | None] = dict(_lines(connection, day))
        for visit in connection.execute(_VISITS.where(screening_visits.c.day_id == day.id)).all():
            lines.setdefault(visit.patient_id, None)
            if not visit.is_saved:
                begun.add(visit.patient_id)
            elif visit.outcome:
                outcomes[visit.patient_id][visit.id] = Outcome.model_validate_json(visit.outcome)
            else:
                renewed.append((visit, Outcome.of(rows.load_visit(connection, store.media, visit.id))))
                outcomes[visit.patient_id][visit.id] = renewed[-1][1]
        people = {one.id: one for one in connection.execute(_PEOPLE.where(patients.c.id.in_(lines)))}
    _keep(store, renewed)
    return [
        Place(one, _row(people[one], line, outcomes[one], day), one in begun, line is not None)
        for one, line in lines.items()
    ]


def register_of(places: Iterable[Place]) -> Register:
    return Register(place.row for place in places)


_PEOPLE = select(*patients.c["id", "name", "identifier", "birth_date"])
_VISITS = (
    select(
        *visits.c["id", "version", "patient_id"],
        visits.c.saved_at.is_not(None).label("is_saved"),
        type_coerce(screening_visits.c.outcome, Text).label("outcome"),
    )
    .join(screening_visits)
    .where(visits.c.patient_id.is_not(None))
    .order_by(visits.c.started_s)
)


def _lines(connection: Connection, day: Day) -> dict[str, _Row]:
    """Of two records that have been merged, the earlier line stands."""
    kept, lines = kept_ids(connection), dict[str, _Row]()
    for line in connection.execute(select(listed_children).filter_by(day_id=day.id).order_by("id")):
        lines.setdefault(kept.get(line.patient_id, line.patient_id), line)
    return lines


def _row(patient: _Row, line: _Row | None, outcomes: dict[str, Outcome], day: Day) -> RegisterRow:
    """A child has two visits only if one was moved or merged. Then the more urgent stands."""
    visit_id = min(outcomes, key=lambda one: outcomes[one].steps[0].urgency, default="")
    seen = outcomes.get(visit_id)
    age = seen.age_months if seen else months_between(patient.birth_date, day.held_on)
    return RegisterRow(
        key=visit_id,
        name=patient.name or patient.identifier,
        identifier=(line and line.number) or patient.identifier,
        group=line.group if line else "",
        age_months=line.age_months if age is None and line else age,
        ears=seen.ears if seen else (),
        steps=seen.steps if seen else (),
        absent=bool(line and line.is_absent),
        pictures=sum(outcome.pictures for outcome in outcomes.values()),
        retakes=sum(outcome.retakes for outcome in outcomes.values()),
    )


def _keep(store: Store, renewed: list[tuple[_Row, Outcome]]) -> None:
    if not renewed:
        return
    with suppress(StorageError), store.database.writing() as connection:  # a register can be read on a full disk
        for visit, outcome in renewed:
            unchanged = exists().where(visits.c.id == visit.id, visits.c.version == visit.version)
            own = update(screening_visits).filter_by(visit_id=visit.id).where(unchanged)
            connection.execute(own.values(outcome=outcome.model_dump(mode="json", exclude_defaults=True)))

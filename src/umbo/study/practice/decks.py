"""A deck in the database. It is dealt once, and after that it can only lose cases."""

import secrets
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, func, insert, select

from umbo.arrays import Floats
from umbo.records.study_tables.practice import deck_cases
from umbo.records.study_tables.shared import study_cases
from umbo.study.cases import cases_of, likeness_from
from umbo.study.practice.dealing import Candidate, Card, Role, deal
from umbo.study.practice.marking import difficulty
from umbo.study.practice.notes import note_in_table
from umbo.study.projects import Project, add_project, projects_of
from umbo.study.question import Question, question_for
from umbo.study.sets import load_set


class Pace(BaseModel):
    practice_answers: int = Field(default=40, ge=0, le=10_000)
    """So many open the test after."""


class Plan(Pace):
    test_length: int = Field(default=20, ge=0, le=200)
    asks_findings: bool = False
    uses_note_column: bool = False


@dataclass(frozen=True)
class Deck:
    cards: dict[str, Card]
    likeness: dict[str, Floats]

    def having(self, role: Role) -> list[Card]:
        return self._by_role[role]

    @cached_property
    def _by_role(self) -> dict[Role, list[Card]]:
        return {role: [card for card in self.cards.values() if card.role is role] for role in Role}


def make_deck(connection: Connection, name: str, set_id: str, plan: Plan) -> Project:
    """Of the set's labelled cases."""
    cases = cases_of(connection, load_set(connection, set_id).id)
    labelled = {case.id: (case, case.label) for case in cases if case.label}
    question = question_for([case for case, _ in labelled.values()])
    if not plan.asks_findings:
        question = Question(diagnoses=question.diagnoses)
    decks = [one for one in projects_of(connection, "practice") if one.set_id == set_id]
    earlier = [card for deck in decks for card in load_deck(connection, deck.id).cards.values()]
    project = add_project(connection, "practice", name, set_id, question, plan.model_dump())
    candidates = [
        Candidate(case.id, label, case.ear, difficulty(case.model, label)) for case, label in labelled.values()
    ]
    rows = [
        {
            "project_id": project.id,
            "case_id": card.id,
            "role": card.role,
            "pair": card.pair,
            "note": note_in_table(labelled[card.id][0], any_note=plan.uses_note_column),
        }
        for card in deal(candidates, plan.test_length, secrets.randbits(64), earlier)
    ]
    connection.execute(insert(deck_cases), rows)
    return project


def load_deck(connection: Connection, project_id: str) -> Deck:
    """From memory while its size is the same, which for a deck means that nothing has changed."""
    size = connection.scalar(select(func.count()).where(deck_cases.c.project_id == project_id))
    kept = _kept(project_id)
    if (deck := kept.get(size)) is None:
        deck = _read(connection, project_id)
        kept.clear()
        kept[size] = deck
    return deck


def remove_card(connection: Connection, project_id: str, case_id: str) -> None:
    """Its answers no longer count, nor do those to its match in the other test."""
    connection.execute(delete(deck_cases).filter_by(project_id=project_id, case_id=case_id))


@lru_cache(maxsize=8)
def _kept(_project_id: str) -> dict[int | None, Deck]:
    return {}


def _read(connection: Connection, project_id: str) -> Deck:
    case, card = study_cases.c, deck_cases.c
    query = select(case.id, case.label, case.ear, case.likeness, card.role, card.pair).join(deck_cases)
    rows = connection.execute(query.where(card.project_id == project_id).order_by(case.id)).all()
    halves = Counter(row.pair for row in rows)
    cards = {}
    for row in rows:
        is_unmatched = row.pair is not None and halves[row.pair] < 2
        role, pair = (Role.SET_ASIDE, None) if is_unmatched else (Role(row.role), row.pair)
        cards[row.id] = Card(row.id, row.label, row.ear, role, pair)
    return Deck(cards, {row.id: likeness_from(row.likeness) for row in rows})

"""Put the next case to a trainee, take their answer, and give feedback. A test's case gets none."""

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from umbo.arrays import Floats
from umbo.research.studies.practice.decks import DeckCase, Mark, Role, mark, notes_of
from umbo.research.studies.practice.progress import (
    Attempt,
    PracticeStage,
    PracticeTurn,
    TraineeProgress,
    next_card,
    practice_round,
)
from umbo.research.studies.projects import Answer, Given, load_answer, put_answer
from umbo.research.studies.sets import StudyCase, load_case

_OF_EACH_KIND = 2


def look_alikes(
    card: DeckCase, answer: str, others: Sequence[DeckCase], embedding: Mapping[str, Floats]
) -> list[DeckCase]:
    """In turn, the nearest of its own condition and of the trainee's wrong answer, or else of any other."""
    others = [other for other in others if other.ear != card.ear]
    if not others:
        return []
    cosines = np.stack([embedding[other.id] for other in others]) @ embedding[card.id]
    nearest = [others[at] for at in np.argsort(-cosines, kind="stable")]
    different = [other for other in nearest if other.label != card.label]
    kinds = (
        [other for other in nearest if other.label == card.label],
        [other for other in different if other.label == answer] or different,
    )
    chosen: dict[int, DeckCase] = {}  # by ear
    for kind in kinds * _OF_EACH_KIND:
        if found := next((other for other in kind if other.ear not in chosen), None):
            chosen[found.ear] = found
    return list(chosen.values())


@dataclass(frozen=True, slots=True)
class Feedback:
    case: StudyCase
    answer: Answer
    is_right: bool
    model_mark: Mark
    look_alikes: list[StudyCase]
    notes: dict[str, str]
    """By the id of the case or of a look-alike."""


def latest_feedback(connection: Connection, standing: TraineeProgress) -> Feedback | None:
    turn, trainee = standing.last_practised, standing.trainee
    given = turn and load_answer(connection, trainee.id, turn.card.id, turn.round)
    if not (turn and given and given.answer):
        return None
    ids = [card.id for card in (turn.card, *latest_look_alikes(standing))]
    case, *alike = (load_case(connection, case_id) for case_id in ids)
    notes = notes_of(connection, trainee.project_id, ids)
    is_right = Attempt(turn.card, given.answer.diagnosis or "").is_right
    return Feedback(case, given.answer, is_right, mark(case.model, turn.card.label), alike, notes)


def latest_look_alikes(standing: TraineeProgress) -> list[DeckCase]:
    """From the examples and the cases that this trainee has answered, so that none gives a coming answer away."""
    if not (attempts := standing.attempts[PracticeStage.PRACTICE]):
        return []
    answered = {attempt.card.id: attempt.card for attempt in attempts}
    others = [*standing.deck.having(Role.EXAMPLE), *answered.values()]
    return look_alikes(attempts[-1].card, attempts[-1].answer, others, standing.deck.embedding)


def open_turn(connection: Connection, standing: TraineeProgress, stage: PracticeStage) -> PracticeTurn | None:
    """The same case until it is answered. None if nothing is left to practise on."""
    if stage in standing.waiting:
        return standing.waiting[stage]
    if stage is not PracticeStage.PRACTICE:
        turn = PracticeTurn(standing.next_in(stage), stage, time.time())
    elif cards := standing.deck.having(Role.PRACTICE):
        shown = {card.ear for card in latest_look_alikes(standing)}
        card = next_card(cards, standing.attempts[stage], random.Random(), shown)
        turn = PracticeTurn(card, practice_round(standing.practice_turns + 1), time.time())
    else:
        return None
    put_answer(connection, Given(standing.trainee.id, turn.card.id, turn.round, turn.shown_s))
    return turn


def take_answer(connection: Connection, standing: TraineeProgress, ticket: str, answer: Answer) -> bool:
    """Only the first answer to the case that is waiting counts, so none can be changed after its feedback."""
    turn = standing.waiting.get(standing.stage)
    if turn is None or turn.ticket != ticket:
        return False
    put_answer(connection, Given(standing.trainee.id, turn.card.id, turn.round, turn.shown_s, time.time(), answer))
    return True

"""What a trainee is shown once they have answered a practice case. A test's case never comes here."""

from dataclasses import dataclass

from sqlalchemy import Connection

from umbo.study.answers import load_answer
from umbo.study.cases import StudyCase, load_case
from umbo.study.practice.dealing import Card, Role
from umbo.study.practice.lookalikes import look_alikes
from umbo.study.practice.marking import Mark, mark
from umbo.study.practice.notes import notes_of
from umbo.study.practice.repetition import Attempt
from umbo.study.practice.standing import Stage, Standing
from umbo.study.question import Answer


@dataclass(frozen=True, slots=True)
class Feedback:
    case: StudyCase
    answer: Answer
    is_right: bool
    model_mark: Mark
    look_alikes: list[StudyCase]
    notes: dict[str, str]
    """By the id of the case or of a look-alike."""


def latest_feedback(connection: Connection, standing: Standing) -> Feedback | None:
    turn, trainee = standing.last_practised, standing.trainee
    given = turn and load_answer(connection, trainee.id, turn.card.id, turn.round)
    if not (turn and given and given.answer):
        return None
    ids = [card.id for card in (turn.card, *latest_look_alikes(standing))]
    case, *alike = (load_case(connection, case_id) for case_id in ids)
    notes = notes_of(connection, trainee.project_id, ids)
    is_right = Attempt(turn.card, given.answer.diagnosis or "").is_right
    return Feedback(case, given.answer, is_right, mark(case.model, turn.card.label), alike, notes)


def latest_look_alikes(standing: Standing) -> list[Card]:
    """From the examples and the cases that this trainee has answered, so that none gives a coming answer away."""
    if not (attempts := standing.attempts[Stage.PRACTICE]):
        return []
    answered = {attempt.card.id: attempt.card for attempt in attempts}
    others = [*standing.deck.having(Role.EXAMPLE), *answered.values()]
    return look_alikes(attempts[-1].card, attempts[-1].answer, others, standing.deck.likeness)

"""Where a reader stands. It follows from their turns and answers alone, so nothing is lost with a process."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from umbo.records.study_tables.shared import answers, turns
from umbo.study.trial.design import Design, Round

GRACE_S = 2
"""For an answer to travel."""
_DAY_S = 86_400

_OWN = (
    select()
    .select_from(
        turns.outerjoin(
            answers,
            (answers.c.participant_id == turns.c.participant_id)
            & (answers.c.round == turns.c.round)
            & (answers.c.case_id == turns.c.case_id),
        )
    )
    .where(turns.c.participant_id == bindparam("reader"))
)
_NEXT = (
    _OWN.add_columns(turns.c.position, turns.c.round, turns.c.case_id, answers.c.shown_s)
    .where(answers.c.answered_s.is_(None))
    .order_by(turns.c.position)
    .limit(1)
)
_ROUNDS = (
    _OWN.add_columns(turns.c.round, func.count(), func.count(answers.c.answered_s), func.max(answers.c.answered_s))
    .group_by(turns.c.round)
    .order_by(func.min(turns.c.position))
)


@dataclass(frozen=True, slots=True)
class Turn:
    position: int
    round: Round
    case_id: str
    shown_s: float | None
    """When its clock started."""


@dataclass(frozen=True, slots=True)
class Standing:
    turn: Turn | None = None
    """The first without an answer. None at the end."""
    period: int = 2
    """Whether that is in the reader's first or second round."""
    done: int = 0
    total: int = 0
    """In that round."""
    opens_s: float = 0.0
    """When that round may begin."""

    def is_waiting(self, now_s: float) -> bool:
        return self.turn is not None and self.turn.shown_s is None and now_s < self.opens_s


def next_turn(connection: Connection, reader_id: str) -> Turn | None:
    row = connection.execute(_NEXT, {"reader": reader_id}).first()
    return Turn(row.position, Round(row.round), row.case_id, row.shown_s) if row else None


def standing_of(connection: Connection, reader_id: str, design: Design) -> Standing:
    if (turn := next_turn(connection, reader_id)) is None:
        return Standing()
    (first, total, done, ended_s), (_, _, done_again, _) = connection.execute(_ROUNDS, {"reader": reader_id})
    if turn.round == first:
        return Standing(turn, 1, done, total)
    return Standing(turn, 2, done_again, total, 0.0 if done_again else ended_s + design.wait_days * _DAY_S)


def is_overdue(shown_s: float | None, design: Design, now_s: float) -> bool:
    return shown_s is not None and now_s > shown_s + design.time_limit_s + GRACE_S

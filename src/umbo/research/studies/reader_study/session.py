"""One reader at work. The clock is the server's, and progress follows from stored turns and answers alone."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection, bindparam, func, select

from umbo.clinic.records.database import Database
from umbo.clinic.records.schema import answers, turns
from umbo.research.studies.projects import Answer, Given, Question, put_answer
from umbo.research.studies.reader_study.design import Design, Round
from umbo.research.studies.sets import ModelAnswer, StudyCase, load_case


@dataclass(frozen=True, slots=True)
class Advice:
    diagnosis: str | None
    """The likeliest, also where a reading would say "uncertain". None where the model refused the picture."""
    findings: dict[str, str]
    """Of those that readers are asked for."""
    probabilities: dict[str, float]
    finding_probabilities: dict[str, float]
    """Both are empty unless the design shows them."""


def advice_of(model: ModelAnswer, question: Question, design: Design) -> Advice:
    said = model.top_findings
    findings = {name: said[name] for name in question.details if name in said}
    if not design.shows_probabilities:
        return Advice(model.top, findings, {}, {})
    shares = {name: model.findings[name][answer] for name, answer in findings.items()}
    return Advice(model.top, findings, model.probabilities, shares)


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
class ReaderTurn:
    position: int
    round: Round
    case_id: str
    shown_s: float | None
    """When its clock started."""


@dataclass(frozen=True, slots=True)
class ReaderProgress:
    turn: ReaderTurn | None = None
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


def next_turn(connection: Connection, reader_id: str) -> ReaderTurn | None:
    row = connection.execute(_NEXT, {"reader": reader_id}).first()
    return ReaderTurn(row.position, Round(row.round), row.case_id, row.shown_s) if row else None


def standing_of(connection: Connection, reader_id: str, design: Design) -> ReaderProgress:
    if (turn := next_turn(connection, reader_id)) is None:
        return ReaderProgress()
    (first, total, done, ended_s), (_, _, done_again, _) = connection.execute(_ROUNDS, {"reader": reader_id})
    if turn.round == first:
        return ReaderProgress(turn, 1, done, total)
    return ReaderProgress(turn, 2, done_again, total, 0.0 if done_again else ended_s + design.wait_days * _DAY_S)


def is_overdue(shown_s: float | None, design: Design, now_s: float) -> bool:
    return shown_s is not None and now_s > shown_s + design.time_limit_s + GRACE_S


@dataclass(frozen=True, slots=True)
class SessionState:
    standing: ReaderProgress
    case: StudyCase | None = None
    """Only while its clock runs."""
    seconds_left: float | None = None
    is_waiting: bool = False
    ran_out: bool = False
    """Whether the case before ended with its time."""


@dataclass(frozen=True, slots=True)
class ReaderSession:
    database: Database
    reader_id: str
    question: Question
    design: Design
    serving_since_s: float = 0.0
    clock: Callable[[], float] = time.time

    def look(self) -> SessionState:
        """Starts no clock."""
        with self.database.writing() as connection:
            return self._moment(connection, ran_out=self._close_overdue(connection))

    def go_on(self) -> SessionState:
        with self.database.writing() as connection:
            ran_out = self._close_overdue(connection)
            return self._moment(connection, ran_out=ran_out, hand_out=not ran_out)

    def answer(
        self,
        position: str,
        answer: Answer,
        *,
        seconds_left: float | None = None,
        pause: bool = False,
        ran_out: bool = False,
    ) -> SessionState:
        """An answer is final. One for any case but the one that is open changes nothing.

        `seconds_left` is the browser's word, which counts only when the server was down to miss the answer.
        The next case follows, unless the reader may have left.
        """
        arrived_s, limit_s = self.clock(), self.design.time_limit_s
        with self.database.writing() as connection:
            turn = next_turn(connection, self.reader_id)
            if turn is None or turn.shown_s is None or str(turn.position) != position:
                return self._moment(connection, ran_out=self._close_overdue(connection))
            if seconds_left is not None and turn.shown_s < self.serving_since_s:
                arrived_s, pause = min(arrived_s, turn.shown_s + max(0.0, limit_s - seconds_left)), True
            is_late = is_overdue(turn.shown_s, self.design, arrived_s)
            counted = None if is_late or (ran_out and answer.diagnosis is None) else self.question.checked(answer)
            ran_out = ran_out or is_late
            self._close(connection, turn, counted, min(arrived_s - turn.shown_s, limit_s))
            return self._moment(connection, ran_out=ran_out, hand_out=not (pause or ran_out), within=turn)

    def _close_overdue(self, connection: Connection) -> bool:
        turn = next_turn(connection, self.reader_id)
        if turn is None or not is_overdue(turn.shown_s, self.design, self.clock()):
            return False
        self._close(connection, turn, None, self.design.time_limit_s)
        return True

    def _close(self, connection: Connection, turn: ReaderTurn, answer: Answer | None, seconds: float) -> None:
        answered_s = (turn.shown_s or 0.0) + seconds
        put_answer(connection, Given(self.reader_id, turn.case_id, turn.round, turn.shown_s, answered_s, answer))

    def _moment(
        self, connection: Connection, *, ran_out: bool, hand_out: bool = False, within: ReaderTurn | None = None
    ) -> SessionState:
        """A case is handed out only in the round of `within`: each round begins with its instructions."""
        standing, now_s = standing_of(connection, self.reader_id, self.design), self.clock()
        turn, is_waiting = standing.turn, standing.is_waiting(now_s)
        if turn and turn.shown_s is None and hand_out and not is_waiting and (within or turn).round == turn.round:
            turn = replace(turn, shown_s=now_s)
            put_answer(connection, Given(self.reader_id, turn.case_id, turn.round, now_s))
        if turn is None or turn.shown_s is None:
            return SessionState(standing, is_waiting=is_waiting, ran_out=ran_out)
        seconds_left = max(0.0, self.design.time_limit_s - max(0.0, now_s - turn.shown_s))
        return SessionState(replace(standing, turn=turn), load_case(connection, turn.case_id), seconds_left)

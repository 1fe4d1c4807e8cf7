"""One reader at work. The clock is the server's, and starts when a case is handed out."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from umbo.records.database import Database
from umbo.study.answers import Given, put_answer
from umbo.study.cases import StudyCase, load_case
from umbo.study.question import Answer, Question
from umbo.study.trial.design import Design
from umbo.study.trial.standing import Standing, Turn, is_overdue, next_turn, standing_of


@dataclass(frozen=True, slots=True)
class Moment:
    standing: Standing
    case: StudyCase | None = None
    """Only while its clock runs."""
    seconds_left: float | None = None
    is_waiting: bool = False
    ran_out: bool = False
    """Whether the case before ended with its time."""


@dataclass(frozen=True, slots=True)
class Sitting:
    database: Database
    reader_id: str
    question: Question
    design: Design
    serving_since_s: float = 0.0
    clock: Callable[[], float] = time.time

    def look(self) -> Moment:
        """Starts no clock."""
        with self.database.writing() as connection:
            return self._moment(connection, ran_out=self._close_overdue(connection))

    def go_on(self) -> Moment:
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
    ) -> Moment:
        """An answer is final. One for any case but the one that is open changes nothing.

        `seconds_left` is the browser's word, which counts only when the server was down to miss the answer.
        The next case follows, unless the reader may have left.
        """
        arrived_s, limit_s = self.clock(), self.design.time_limit_s
        with self.database.writing_together() as connection:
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

    def _close(self, connection: Connection, turn: Turn, answer: Answer | None, seconds: float) -> None:
        answered_s = (turn.shown_s or 0.0) + seconds
        put_answer(connection, Given(self.reader_id, turn.case_id, turn.round, turn.shown_s, answered_s, answer))

    def _moment(
        self, connection: Connection, *, ran_out: bool, hand_out: bool = False, within: Turn | None = None
    ) -> Moment:
        """A case is handed out only in the round of `within`: each round begins with its instructions."""
        standing, now_s = standing_of(connection, self.reader_id, self.design), self.clock()
        turn, is_waiting = standing.turn, standing.is_waiting(now_s)
        if turn and turn.shown_s is None and hand_out and not is_waiting and (within or turn).round == turn.round:
            turn = replace(turn, shown_s=now_s)
            put_answer(connection, Given(self.reader_id, turn.case_id, turn.round, now_s))
        if turn is None or turn.shown_s is None:
            return Moment(standing, is_waiting=is_waiting, ran_out=ran_out)
        seconds_left = max(0.0, self.design.time_limit_s - max(0.0, now_s - turn.shown_s))
        return Moment(replace(standing, turn=turn), load_case(connection, turn.case_id), seconds_left)

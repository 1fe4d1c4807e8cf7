"""What each participant said about each case, and when."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select
from sqlalchemy.dialects.sqlite import insert as sqlite_insert

from umbo.records.study_tables.shared import answers, participants
from umbo.study.question import Answer

_PUT = sqlite_insert(answers).prefix_with("OR REPLACE")


@dataclass(frozen=True, slots=True)
class Given:
    participant_id: str
    case_id: str
    round: str = ""
    """Tells apart the occasions on which one person sees one case."""
    shown_s: float | None = None
    """By `time.time`, as is the next."""
    answered_s: float | None = None
    answer: Answer | None = None

    @property
    def seconds(self) -> float | None:
        return None if self.shown_s is None or self.answered_s is None else max(0.0, self.answered_s - self.shown_s)


def put_answer(connection: Connection, given: Given) -> None:
    """In place of any earlier one for that participant, case and round."""
    row = {name: getattr(given, name) for name in Given.__slots__}
    connection.execute(_PUT, row | {"answer": given.answer.model_dump() if given.answer else None})


def load_answer(connection: Connection, participant_id: str, case_id: str, round: str = "") -> Given | None:
    which = (answers.c.participant_id == participant_id) & (answers.c.round == round) & (answers.c.case_id == case_id)
    return next(iter(_found(connection, which)), None)


def answers_of(connection: Connection, participant_id: str) -> list[Given]:
    """Oldest first."""
    return _found(connection, answers.c.participant_id == participant_id)


def project_answers(connection: Connection, project_id: str) -> list[Given]:
    """Oldest first."""
    members = select(participants.c.id).where(participants.c.project_id == project_id)
    return _found(connection, answers.c.participant_id.in_(members))


def _found(connection: Connection, which: ColumnElement[bool]) -> list[Given]:
    rows = connection.execute(select(answers).where(which).order_by(answers.c.answered_s.nulls_last())).mappings()
    return [Given(**{**row, "answer": row["answer"] and Answer.model_validate(row["answer"])}) for row in rows]

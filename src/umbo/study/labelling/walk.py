"""A labeller's way through the cases. All go in the order of the cases' ids, which is random, and none can skip."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from umbo.records.study_tables.shared import answers, study_cases
from umbo.study.answers import Given, load_answer, put_answer
from umbo.study.projects import Project
from umbo.study.question import Answer


@dataclass(frozen=True, slots=True)
class Place:
    case_id: str | None
    """None after the last case."""
    number: int
    answer: Answer | None
    """The labeller's own, when they have come back to the case."""
    before: str | None
    after: str | None
    """Only for a case that has its answer."""
    done: int
    total: int


def place_of(connection: Connection, project: Project, labeller: str, case_id: str = "") -> Place:
    """At a case that they have answered, and otherwise at the first that they have not."""
    theirs = (answers.c.participant_id == labeller) & (answers.c.round == "")
    counted = select(func.count(), func.max(answers.c.case_id)).where(theirs)
    done, last = connection.execute(counted).one()
    total = connection.execute(select(func.count()).where(study_cases.c.set_id == project.set_id)).scalar_one()
    if given := case_id and case_id.isascii() and load_answer(connection, labeller, case_id):
        earlier, before = connection.execute(counted.where(answers.c.case_id < case_id)).one()
        return Place(case_id, earlier + 1, given.answer, before, _after(connection, project, case_id), done, total)
    return Place(_after(connection, project, last or ""), done + 1, None, last, None, done, total)


def record(connection: Connection, project: Project, labeller: str, case_id: str, answer: Answer) -> None:
    """In place of their earlier answer. One for a case that has been withdrawn is let go."""
    if place_of(connection, project, labeller, case_id).case_id == case_id:
        checked = project.question.checked(answer)
        put_answer(connection, Given(labeller, case_id, answered_s=time.time(), answer=checked))


def _after(connection: Connection, project: Project, case_id: str) -> str | None:
    in_set = study_cases.c.set_id.concat("") == project.set_id  # or SQLite would take that index, and sort the set
    later = select(study_cases.c.id).where(in_set, study_cases.c.id > case_id)
    return connection.scalar(later.order_by(study_cases.c.id).limit(1))

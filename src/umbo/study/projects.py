"""A labelling job, a reader study or a deck: one question about one case set."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from umbo.errors import UmboError
from umbo.model.card import Value
from umbo.records import NotFoundError
from umbo.records.fields import as_line, new_id, now
from umbo.records.study_tables.shared import projects
from umbo.study.question import Question
from umbo.study.sets import load_set

Use = Literal["labelling", "trial", "practice"]

_BY_ID = select(projects).where(projects.c.id == bindparam("id"))


class Project(Value):
    id: str
    use: Use
    name: str
    """Participants see it."""
    set_id: str
    created_at: datetime
    question: Question
    settings: dict[str, Any]
    """The use's own, as JSON."""


def add_project(
    connection: Connection, use: Use, name: str, set_id: str, question: Question, settings: Mapping[str, Any] = {}
) -> Project:
    if not (name := as_line(name)):
        raise UmboError("Give it a name.")
    load_set(connection, set_id)
    project = Project(
        id=new_id(), use=use, name=name, set_id=set_id, created_at=now(), question=question, settings=dict(settings)
    )
    connection.execute(insert(projects).values(project.model_dump()))
    return project


def load_project(connection: Connection, project_id: str, use: Use | None = None) -> Project:
    row = project_id.isascii() and connection.execute(_BY_ID, {"id": project_id}).mappings().first()
    if not row or use not in (None, row["use"]):
        raise NotFoundError("There is no such project. It may have been deleted.")
    return Project.model_validate(dict(row))


def projects_of(connection: Connection, use: Use) -> list[Project]:
    """Newest first."""
    rows = connection.execute(select(projects).where(projects.c.use == use)).mappings()
    return sorted((Project.model_validate(dict(row)) for row in rows), key=lambda one: one.created_at, reverse=True)


def change_settings(connection: Connection, project_id: str, **changes: Any) -> Project:
    settings = load_project(connection, project_id).settings | changes
    connection.execute(update(projects).where(projects.c.id == project_id).values(settings=settings))
    return load_project(connection, project_id)


def delete_project(connection: Connection, project_id: str) -> None:
    """With its participants and their answers. The case set stays."""
    connection.execute(delete(projects).where(projects.c.id == load_project(connection, project_id).id))

"""Bring people into a project of any use."""

from collections.abc import Iterable

from sqlalchemy import Connection

from umbo.research.studies.participants import Participant, add_participants
from umbo.research.studies.projects import Project
from umbo.research.studies.reader_study.design import enrol_newcomers


def join(connection: Connection, project: Project, names: Iterable[str], group: str = "") -> list[Participant]:
    """A reader also gets their turns. Those of labellers and trainees follow from their answers."""
    added = add_participants(connection, project.id, names, group)
    if project.use == "trial":
        enrol_newcomers(connection, project)
    return added

"""Bring people into a project of any use."""

from collections.abc import Iterable

from sqlalchemy import Connection

from umbo.study.participants import Participant, add_participants
from umbo.study.projects import Project
from umbo.study.trial.enrolment import enrol_newcomers


def join(connection: Connection, project: Project, names: Iterable[str], group: str = "") -> list[Participant]:
    """A reader also gets their turns. Those of labellers and trainees follow from their answers."""
    added = add_participants(connection, project.id, names, group)
    if project.use == "trial":
        enrol_newcomers(connection, project)
    return added

"""Add a project's participants, and end or renew their links."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from umbo.study.participants import add_participants, change_link, load_participant, remove_participant
from umbo.study.projects import Project, load_project
from umbo.study.trial.setup import enrol_newcomers
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go

router = APIRouter(prefix="/studies")


class Newcomers(BaseModel):
    names: str = Field(max_length=100_000)
    """One to a line."""
    group: str = ""


def back_to(project: Project, notice: str) -> dict[str, str]:
    return {**go(f"/studies/{project.use}/{project.id}"), "notice": notice}


@router.post("/projects/{project_id}/participants")
def add(clinic: TheClinic, project_id: str, newcomers: Newcomers) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = load_project(connection, project_id)
        add_participants(connection, project.id, newcomers.names.splitlines(), newcomers.group)
        if project.use == "trial":
            enrol_newcomers(connection, project)
    return back_to(project, "Send each person their own link.")


@router.post("/participants/{participant_id}/revoke")
def revoke(clinic: TheClinic, participant_id: str) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = _project_of(connection, participant_id)
        change_link(connection, participant_id, works=False)
    return back_to(project, "The link no longer works. The answers are kept.")


@router.post("/participants/{participant_id}/renew")
def renew(clinic: TheClinic, participant_id: str) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = _project_of(connection, participant_id)
        change_link(connection, participant_id, works=True)
    return back_to(project, "There is a new link, and the earlier one no longer works.")


@router.post("/participants/{participant_id}/remove")
def remove(clinic: TheClinic, participant_id: str) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = _project_of(connection, participant_id)
        remove_participant(connection, participant_id)
    return back_to(project, "They are removed, with their answers.")


def _project_of(connection: Connection, participant_id: str) -> Project:
    return load_project(connection, load_participant(connection, participant_id).project_id)

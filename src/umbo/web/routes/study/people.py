"""Add a project's participants, and end or renew their links."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from umbo.study.joining import join
from umbo.study.participants import change_link, load_participant, remove_participant
from umbo.study.projects import load_project
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go
from umbo.web.routes.study.links import page_of

router = APIRouter(prefix="/studies")

_CHANGES: dict[str, tuple[Callable[[Connection, str], None], str]] = {
    "revoke": (partial(change_link, works=False), "The link no longer works. The answers are kept."),
    "renew": (partial(change_link, works=True), "There is a new link, and the earlier one no longer works."),
    "remove": (remove_participant, "They are removed, with their answers."),
}


class Newcomers(BaseModel):
    names: str = Field(max_length=100_000)
    """One to a line."""
    group: str = ""


@router.post("/projects/{project_id}/participants")
def add(clinic: TheClinic, project_id: str, newcomers: Newcomers) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = load_project(connection, project_id)
        join(connection, project, newcomers.names.splitlines(), newcomers.group)
    return go(page_of(project), "Send each person their own link.")


@router.post("/participants/{participant_id}/{change}")
def change_one(clinic: TheClinic, participant_id: str, change: Literal["revoke", "renew", "remove"]) -> dict[str, str]:
    make, notice = _CHANGES[change]
    with clinic.store.database.writing() as connection:
        project = load_project(connection, load_participant(connection, participant_id).project_id)
        make(connection, participant_id)
    return go(page_of(project), notice)

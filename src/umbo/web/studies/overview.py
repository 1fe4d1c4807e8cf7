"""The Studies page, and each project's participants."""

from collections.abc import Callable
from functools import partial
from typing import Literal, get_args

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from umbo.research.studies.joining import join
from umbo.research.studies.participants import change_link, load_participant, remove_participant
from umbo.research.studies.projects import Use, delete_project, load_project, projects_of
from umbo.research.studies.sets import all_sets
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page
from umbo.web.studies.sets import IMPORT
from umbo.web.studies.steps import page_of

router = APIRouter(prefix="/studies")


@router.get("")
def overview(clinic: TheClinic) -> Response:
    with clinic.store.database.reading() as connection:
        sets, projects = all_sets(connection), {use: projects_of(connection, use) for use in get_args(Use)}
    return page(clinic, "study/overview.html", sets=sets, projects=projects, importing=clinic.jobs.get(IMPORT))


@router.post("/projects/{project_id}/delete")
def remove_project(clinic: TheClinic, project_id: str) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        delete_project(connection, project_id)
    return go("/studies", "It is deleted, with its links and answers.")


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

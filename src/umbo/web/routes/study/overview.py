"""The Studies page, and deleting a project from it."""

from typing import get_args

from fastapi import APIRouter, Response

from umbo.study.projects import Use, delete_project, projects_of
from umbo.study.sets import all_sets
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page
from umbo.web.routes.study.sets import IMPORT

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

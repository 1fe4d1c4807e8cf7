"""The Studies page, and case sets."""

from collections import Counter
from pathlib import Path
from typing import Literal, get_args

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from umbo.errors import UmboError
from umbo.progress import Progress
from umbo.records import NotFoundError
from umbo.records.fields import Line
from umbo.records.media_files import media_path
from umbo.study.cases import all_sets, cases_of, delete_set, holds_file, load_set
from umbo.study.projects import Use, delete_project, projects_of
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page, render

router = APIRouter(prefix="/studies")

_IMPORT = "import"


class Source(BaseModel):
    kind: Literal["files", "records"] = "files"
    path: str = ""
    name: Line = ""

    def location(self) -> Path:
        """A file manager copies a path with quotes around it."""
        typed = self.path.strip().strip("\"'")
        try:
            if (path := Path(typed).expanduser()).is_absolute() and path.exists():
                return path
        except (OSError, RuntimeError, ValueError):
            pass
        raise UmboError("There is no such folder or table on the computer that runs Umbo. Give its full path.")


@router.get("")
def overview(clinic: TheClinic) -> Response:
    with clinic.store.database.reading() as connection:
        sets, projects = all_sets(connection), {use: projects_of(connection, use) for use in get_args(Use)}
    return page(clinic, "study/overview.html", sets=sets, projects=projects, importing=clinic.jobs.get(_IMPORT))


@router.post("/sets")
def start_import(clinic: TheClinic, source: Source) -> dict[str, str]:
    from umbo.study.importing.run import import_set
    from umbo.study.importing.sources import from_files, from_records

    path = source.location() if source.kind == "files" else None
    name = source.name or (path.name if path else "Consented records")

    def work(progress: Progress) -> str:
        candidates = from_files(path, clinic.store) if path else from_records(clinic.store)
        with clinic.scratch() as folder:
            return f"/studies/sets/{import_set(clinic.store, name, candidates, clinic.reader(), folder, progress).id}"

    clinic.jobs.start(_IMPORT, work)
    return job(clinic, _IMPORT)


@router.get("/jobs/{key}")
def job(clinic: TheClinic, key: str) -> dict[str, str]:
    found = clinic.jobs.get(key)
    return go(found.result) if found.result else {"html": render("study/job.html", job=found, key=key)}


@router.get("/sets/{set_id}")
def case_set(clinic: TheClinic, set_id: str) -> Response:
    with clinic.store.database.reading() as connection:
        found, cases = load_set(connection, set_id), cases_of(connection, set_id)
    return page(clinic, "study/set.html", set=found, cases=cases, labels=Counter(case.label for case in cases))


@router.get("/sets/{set_id}/media/{name}")
def media(clinic: TheClinic, set_id: str, name: str) -> Response:
    with clinic.store.database.reading() as connection:
        if not holds_file(connection, set_id, name):
            raise NotFoundError("There is no such picture.")
    return FileResponse(media_path(clinic.store.folder, name))


@router.post("/sets/{set_id}/delete")
def remove_set(clinic: TheClinic, set_id: str) -> dict[str, str]:
    delete_set(clinic.store, set_id)
    return {**go("/studies"), "notice": "The case set is deleted. Its original files are untouched."}


@router.post("/projects/{project_id}/delete")
def remove_project(clinic: TheClinic, project_id: str) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        delete_project(connection, project_id)
    return {**go("/studies"), "notice": "It is deleted, with its links and answers."}

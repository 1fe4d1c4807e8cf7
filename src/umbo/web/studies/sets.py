"""Import a case set, look through it, and delete it."""

from collections import Counter
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from umbo.clinic.records.patient import Line
from umbo.errors import UmboError
from umbo.progress import Progress
from umbo.research.studies.sets import cases_of, delete_set, file_in_set, load_set
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page
from umbo.web.studies.jobs import start_job

router = APIRouter(prefix="/studies/sets")

IMPORT = "import"


class ImportForm(BaseModel):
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


@router.post("")
def start_import(clinic: TheClinic, source: ImportForm) -> dict[str, str]:
    from umbo.research.studies.importing import from_files, from_records, import_set

    path = source.location() if source.kind == "files" else None
    name = source.name or (path.name if path else "Consented records")

    def work(progress: Progress, folder: Path) -> str:
        candidates = from_files(path, clinic.store) if path else from_records(clinic.store)
        return f"/studies/sets/{import_set(clinic.store, name, candidates, clinic.predictor(), folder, progress).id}"

    return start_job(clinic, IMPORT, work)


@router.get("/{set_id}")
def case_set(clinic: TheClinic, set_id: str) -> Response:
    with clinic.store.database.reading() as connection:
        found, cases = load_set(connection, set_id), cases_of(connection, set_id)
    return page(clinic, "study/set.html", set=found, cases=cases, labels=Counter(case.label for case in cases))


@router.get("/{set_id}/media/{name}")
def media(clinic: TheClinic, set_id: str, name: str) -> Response:
    return FileResponse(file_in_set(clinic.store, set_id, name))


@router.post("/{set_id}/delete")
def remove_set(clinic: TheClinic, set_id: str) -> dict[str, str]:
    delete_set(clinic.store, set_id)
    return go("/studies", "The case set is deleted. Its original files are untouched.")

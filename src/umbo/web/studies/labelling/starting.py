"""Set up the labelling of cases, or of frame clusters."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from umbo.clinic.records.patient import Line, Prose
from umbo.progress import Progress
from umbo.research.datasets.clusters import CLUSTERS
from umbo.research.studies.joining import join
from umbo.research.studies.labelling.clusters import map_project
from umbo.research.studies.labelling.project import names_in, question_from
from umbo.research.studies.projects import add_project
from umbo.research.studies.sets import all_sets, load_set
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page
from umbo.web.studies.jobs import start_job
from umbo.web.studies.steps import page_of

router = APIRouter()

_MAPPING = "mapping"
_MOST_CLUSTERS = 300


class Start(BaseModel):
    set_id: str
    name: Line = ""


class CasesStart(Start):
    diagnoses: list[Line] = []
    own_diagnoses: Prose = ""
    findings: list[Line] = []
    own_findings: Prose = ""
    features: list[Line] = []
    labellers: Prose = ""


class ClustersStart(Start):
    clusters: Annotated[int, Field(ge=2, le=_MOST_CLUSTERS)] = CLUSTERS


@router.get("/new")
def new(clinic: TheClinic, set_id: str = "") -> Response:
    return page(clinic, "study/labelling/new.html", **_choices(clinic, set_id))


@router.get("/new-map")
def new_map(clinic: TheClinic, set_id: str = "") -> Response:
    values = {"mapping": clinic.jobs.get(_MAPPING), "clusters": CLUSTERS, "most": _MOST_CLUSTERS}
    return page(clinic, "study/labelling/new_map.html", **_choices(clinic, set_id), **values)


@router.post("/new")
def start(clinic: TheClinic, form: CasesStart) -> dict[str, str]:
    question = question_from(
        [*form.diagnoses, *names_in(form.own_diagnoses)], [*form.findings, *names_in(form.own_findings)], form.features
    )
    with clinic.store.database.writing() as connection:
        name = form.name or load_set(connection, form.set_id).name
        project = add_project(connection, "labelling", name, form.set_id, question)
        if form.labellers:
            join(connection, project, form.labellers.splitlines())
    return go(page_of(project))


@router.post("/new-map")
def start_map(clinic: TheClinic, form: ClustersStart) -> dict[str, str]:
    with clinic.store.database.reading() as connection:
        case_set = load_set(connection, form.set_id)

    def work(progress: Progress, folder: Path) -> str:
        name = form.name or f"Frames of {case_set.name}"
        return page_of(map_project(clinic.store, name, case_set.id, folder, clusters=form.clusters, progress=progress))

    return start_job(clinic, _MAPPING, work)


def _choices(clinic: TheClinic, set_id: str) -> dict[str, object]:
    with clinic.store.database.reading() as connection:
        return {"sets": all_sets(connection), "chosen": set_id}

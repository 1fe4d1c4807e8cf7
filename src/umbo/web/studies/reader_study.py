"""The owner's pages of a reader study: its design, its readers, and its answers and report."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from umbo.clinic.records.patient import Line
from umbo.errors import UmboError
from umbo.research.studies.participants import participants_of
from umbo.research.studies.projects import findings_among, load_project
from umbo.research.studies.reader_study.design import (
    Design,
    cases_drawn,
    create_trial,
    first_rounds,
    outdated_reading,
    pool_of,
    reference_of,
)
from umbo.research.studies.reader_study.session import standing_of
from umbo.research.studies.reader_study.table import write_answers
from umbo.research.studies.sets import all_sets, cases_of, load_set
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import download, go, page
from umbo.web.studies.steps import links_for, page_of

router = APIRouter(prefix="/studies/trial")

_ANSWERS = "answers.csv"
# The report is one file with its own styles, and no script.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


class NewTrial(Design, defer_build=False):
    name: Line
    set_id: str
    quotas: dict[str, int]
    asked: tuple[str, ...] = ()
    vouched: bool = False


@router.get("/new")
def new(clinic: TheClinic, set_id: str = "") -> Response:
    with clinic.store.database.reading() as connection:
        if not (sets := all_sets(connection)):
            return RedirectResponse("/studies", 303)
        chosen = load_set(connection, set_id) if set_id else max(sets, key=lambda one: one.labelled > 0)
        cases = cases_of(connection, chosen.id)
    return page(
        clinic,
        "study/new_trial.html",
        sets=sets,
        set=chosen,
        pool=pool_of(cases, chosen.classes),
        known=findings_among(cases),
        design=Design(),
        outdated=outdated_reading(chosen, clinic.predictor().model.file.identity),
    )


@router.post("")
def create(clinic: TheClinic, form: NewTrial) -> dict[str, str]:
    design, model = Design(**form.model_dump(include=set(Design.model_fields))), clinic.predictor().model.file.identity
    with clinic.store.database.writing() as connection:
        if problem := outdated_reading(load_set(connection, form.set_id), model):
            raise UmboError(problem)
        project = create_trial(
            connection, form.name, form.set_id, form.quotas, design, asked=form.asked, vouched=form.vouched
        )
    return go(page_of(project), "The cases are drawn. Now add the readers.")


@router.get("/{project_id}")
def trial(clinic: TheClinic, request: Request, project_id: str) -> Response:
    with clinic.store.database.reading() as connection:
        project = load_project(connection, project_id, "trial")
        design, case_set = Design(**project.settings), load_set(connection, project.set_id)
        readers, cases = participants_of(connection, project.id), cases_drawn(connection, project).values()
        standings = {one.id: standing_of(connection, one.id, design) for one in readers}
        firsts = first_rounds(connection, project)
    return page(
        clinic,
        "study/trial.html",
        project=project,
        design=design,
        set=case_set,
        drawn=Counter(reference_of(case, case_set.classes) for case in cases),
        readers=readers,
        links=links_for(request, readers),
        standings=standings,
        firsts=firsts,
        now_s=time.time(),
    )


@router.get(f"/{{project_id}}/{_ANSWERS}")
def answers(clinic: TheClinic, project_id: str) -> Response:
    with _written(clinic, project_id, with_report=False) as folder:
        return download((folder / _ANSWERS).read_bytes(), "text/csv", f"study-{_ANSWERS}")


@router.get("/{project_id}/report.html")
def report(clinic: TheClinic, project_id: str) -> Response:
    from umbo.research.studies.report.run import REPORT

    with _written(clinic, project_id) as folder:
        return HTMLResponse((folder / REPORT).read_bytes(), headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/{project_id}/report.zip")
def report_files(clinic: TheClinic, project_id: str) -> Response:
    with _written(clinic, project_id) as folder:
        archive = Path(shutil.make_archive(str(folder), "zip", folder))
        return download(archive.read_bytes(), "application/zip", "study-report.zip")


@contextmanager
def _written(clinic: Clinic, project_id: str, *, with_report: bool = True) -> Iterator[Path]:
    with clinic.scratch() as scratch:
        (folder := scratch / "report").mkdir()
        with clinic.store.database.reading() as connection:
            project = load_project(connection, project_id, "trial")
            write_answers(connection, project, folder / _ANSWERS, time.time())
        if with_report:
            from umbo.research.studies.report.run import study_report

            try:
                study_report(folder / _ANSWERS, out=folder, name=project.name, tell=lambda note: None)
            except UmboError as error:
                raise UmboError(str(error).replace(str(folder / _ANSWERS), _ANSWERS)) from error
        yield folder

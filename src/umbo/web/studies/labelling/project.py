"""A project's page: progress, agreement, rulings on many cases at once, and the tables to download."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response

from umbo.errors import UmboError
from umbo.research.datasets.clusters import write_cluster_labels
from umbo.research.studies.labelling import clusters
from umbo.research.studies.labelling.manifest import manifest_of
from umbo.research.studies.labelling.tally import (
    Tally,
    drop_disputed,
    keep_undisputed,
    reopen_dropped,
    tally_of,
    write_answers,
)
from umbo.research.studies.sets import StudyCase, cases_of
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page, table_download
from umbo.web.studies.labelling.owner import Owner, TheOwner
from umbo.web.studies.steps import links_for

router = APIRouter(prefix="/{project_id}")

_RULINGS = {
    "drop": (drop_disputed, "dropped"),
    "keep": (keep_undisputed, "settled"),
    "reopen": (reopen_dropped, "reopened"),
}


@router.get("")
def overview(request: Request, clinic: TheClinic, owner: TheOwner) -> Response:
    template, tally, values = (_of_clusters if clusters.judges_clusters(owner.project) else _of_cases)(owner)
    return page(
        clinic,
        f"study/labelling/{template}.html",
        project=owner.project,
        here=owner.page,
        tally=tally,
        agreement=tally.agreement(),
        links=links_for(request, tally.labellers),
        **values,
    )


@router.post("/all/{ruling}")
def rule_on_all(owner: TheOwner, ruling: Literal["drop", "keep", "reopen"]) -> dict[str, str]:
    rule, done = _RULINGS[ruling]
    with owner.store.database.writing() as connection:
        count = rule(connection, owner.project)
    return go(owner.page, f"{count} {'case is' if count == 1 else 'cases are'} {done}.")


@router.post("/manifest.csv")
def manifest(clinic: TheClinic, owner: TheOwner) -> Response:
    return table_download(clinic, "manifest.csv", manifest_of(*_tallied(owner), owner.store.folder).write)


@router.post("/answers.csv")
def answers(clinic: TheClinic, owner: TheOwner) -> Response:
    tally, cases = _tallied(owner)
    return table_download(clinic, "answers.csv", partial(write_answers, tally=tally, cases=cases))


@router.post("/quality.csv")
def quality(clinic: TheClinic, owner: TheOwner) -> Response:
    with owner.store.database.reading() as connection:
        labels = clusters.cluster_labels(connection, owner.project, owner.store.folder)
    return table_download(clinic, "quality.csv", partial(write_cluster_labels, labels=labels, full_paths=True))


def _of_cases(owner: Owner) -> tuple[str, Tally, dict[str, object]]:
    tally, cases = _tallied(owner)
    found = manifest_of(tally, cases, owner.store.folder)
    return "cases", tally, {"manifest": found, "command": found.train_command(owner.project.question)}


def _of_clusters(owner: Owner) -> tuple[str, Tally, dict[str, object]]:
    with owner.store.database.reading() as connection:
        tally = clusters.cluster_tally(connection, owner.project)
        dots, sizes = clusters.dots_of(connection, owner.project), clusters.cluster_sizes(connection, owner.project)
    return "clusters", tally, {"dots": dots, "sizes": sizes, "verdicts": clusters.final_verdicts(tally)}


def _tallied(owner: Owner) -> tuple[Tally, list[StudyCase]]:
    if clusters.judges_clusters(owner.project):
        raise UmboError("This project judges frame clusters, and has no labels for cases.")
    with owner.store.database.reading() as connection:
        return tally_of(connection, owner.project), cases_of(connection, owner.project.set_id)

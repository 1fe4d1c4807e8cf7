"""Work in the background, which a page follows until it can open the outcome."""

from collections.abc import Callable
from pathlib import Path

from fastapi import APIRouter

from umbo.progress import Progress
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import go, render

router = APIRouter(prefix="/studies")


@router.get("/jobs/{key}")
def job(clinic: TheClinic, key: str) -> dict[str, str]:
    found = clinic.jobs.get(key)
    return go(found.result) if found.result else {"html": render("study/job.html", job=found, key=key)}


def start_job(clinic: Clinic, key: str, work: Callable[[Progress, Path], str]) -> dict[str, str]:
    """`work` gets an empty, private folder."""

    def in_scratch(progress: Progress) -> str:
        with clinic.scratch() as folder:
            return work(progress, folder)

    clinic.jobs.start(key, in_scratch)
    return job(clinic, key)

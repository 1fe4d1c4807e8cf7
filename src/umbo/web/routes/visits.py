"""The lists of visits, and a saved visit."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from umbo.clinic.records import Stage
from umbo.web.changes import Change
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page

router = APIRouter(prefix="/visits")

_PER_PAGE = 30


@router.get("")
def visits(
    clinic: TheClinic, stage: Stage | None = None, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    counts = {each: clinic.store.visits.count(each) for each in (Stage.UNCONFIRMED, Stage.DRAFT, Stage.CONFIRMED)}
    stage = stage or next((each for each, count in counts.items() if count), Stage.UNCONFIRMED)
    found = clinic.store.visits.find(stage, limit=_PER_PAGE, offset=offset)
    return page(clinic, "visits.html", counts=counts, stage=stage, visits=found, offset=offset, per_page=_PER_PAGE)


@router.get("/{visit_id}")
def visit(clinic: TheClinic, visit_id: str) -> Response:
    found = clinic.store.visits.get(visit_id)
    if found.stage is Stage.DRAFT:
        return RedirectResponse(f"/visits/{found.id}/examine")
    return page(clinic, "visit.html", visit=found)


@router.post("/{visit_id}/confirm")
def confirm(clinic: TheClinic, visit_id: str, change: Change) -> dict[str, str]:
    return go(f"/visits/{clinic.store.visits.confirm(visit_id, version=change.version, by=change.by).id}")

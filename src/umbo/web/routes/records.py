"""The records: lists of visits, a saved visit, and finding, correcting or deleting a patient."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from umbo.clinic.records import Entries, Person, Stage
from umbo.language import N_
from umbo.web.clinic import TheClinic
from umbo.web.forms import Change
from umbo.web.rendering import go, page, parts

router = APIRouter()

_PER_PAGE = 30
_LISTS = {
    Stage.UNCONFIRMED: {"title": N_("To confirm"), "when_empty": N_("No visit waits to be confirmed.")},
    Stage.DRAFT: {"title": N_("Not saved"), "when_empty": N_("No examination was left unsaved.")},
    Stage.CONFIRMED: {"title": N_("Confirmed"), "when_empty": N_("No confirmed visits yet.")},
}
_MOST_FOUND = 30
_MOST_OFFERED = 5


class Search(BaseModel):
    query: str
    to_choose: bool = False


class Correction(Person, defer_build=False):  # FastAPI cannot wait for a body's schema
    version: int
    by: str


@router.get("/visits")
def visits(
    clinic: TheClinic, stage: Stage | None = None, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    counts = {each: clinic.store.visits.count(each) for each in _LISTS}
    stage = stage or next((each for each, count in counts.items() if count), Stage.UNCONFIRMED)
    found = clinic.store.visits.find(stage, limit=_PER_PAGE, offset=offset)
    newer = max(offset - _PER_PAGE, 0) if offset else None
    older = offset + _PER_PAGE if offset + _PER_PAGE < counts[stage] else None
    return page(clinic, "visits.html", lists=_LISTS, counts=counts, stage=stage, visits=found, newer=newer, older=older)


@router.get("/visits/{visit_id}")
def visit(clinic: TheClinic, visit_id: str) -> Response:
    found = clinic.store.visits.get(visit_id)
    if found.stage is Stage.DRAFT:
        return RedirectResponse(f"/visits/{found.id}/examine")
    return page(clinic, "visit.html", visit=found)


@router.post("/visits/{visit_id}/confirm")
def confirm(clinic: TheClinic, visit_id: str, change: Change) -> dict[str, str]:
    return go(f"/visits/{clinic.store.visits.confirm(visit_id, version=change.version, by=change.by).id}")


@router.get("/patients")
def patients(clinic: TheClinic) -> Response:
    found = clinic.store.patients.search("", limit=_MOST_FOUND)
    return page(clinic, "patients.html", patients=found, query="", most=_MOST_FOUND)


@router.post("/patients/search")
def search(clinic: TheClinic, search: Search) -> dict[str, str]:
    """A POST, so that a name reaches no log and no history."""
    template, most = ("room/matches.html", _MOST_OFFERED) if search.to_choose else ("parts/found.html", _MOST_FOUND)
    found = clinic.store.patients.search(search.query, limit=most)
    return parts(template, patients=found, query=search.query.strip(), most=most)


@router.get("/patients/{patient_id}")
def patient(clinic: TheClinic, patient_id: str) -> Response:
    store = clinic.store
    return page(
        clinic,
        "patient.html",
        patient=store.patients.get(patient_id),
        visits=list(store.visits.each(patient_id=patient_id))[::-1],
        drafts=store.visits.find(Stage.DRAFT, patient_id=patient_id),
        amendments=store.patients.amendments(patient_id),
    )


@router.post("/patients/{patient_id}")
def correct(clinic: TheClinic, patient_id: str, correction: Correction) -> dict[str, str]:
    corrected = clinic.store.patients.update(patient_id, correction, version=correction.version, by=correction.by)
    return go(f"/patients/{corrected.id}")


@router.post("/patients/{patient_id}/examine")
def examine(clinic: TheClinic, patient_id: str) -> dict[str, str]:
    return go(f"/visits/{clinic.store.visits.start(Entries(patient_id=patient_id)).id}/examine")


@router.post("/patients/{patient_id}/delete")
def delete(clinic: TheClinic, patient_id: str) -> dict[str, str]:
    clinic.store.patients.delete(patient_id)
    return go("/patients")

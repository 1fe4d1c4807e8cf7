"""Find a patient, see their ears over time, correct their details, or delete them."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from umbo.clinic.records import Entries, Person, Stage
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page, parts

router = APIRouter(prefix="/patients")

_MOST_FOUND = 30
_MOST_OFFERED = 5


class Search(BaseModel):
    query: str
    to_choose: bool = False


class Correction(Person, defer_build=False):  # FastAPI cannot wait for a body's schema
    version: int
    by: str


@router.get("")
def patients(clinic: TheClinic) -> Response:
    found = clinic.store.patients.search("", limit=_MOST_FOUND)
    return page(clinic, "patients.html", patients=found, query="", most=_MOST_FOUND)


@router.post("/search")
def search(clinic: TheClinic, search: Search) -> dict[str, str]:
    """A POST, so that a name reaches no log and no history."""
    template, most = ("room/matches.html", _MOST_OFFERED) if search.to_choose else ("parts/found.html", _MOST_FOUND)
    found = clinic.store.patients.search(search.query, limit=most)
    return parts(template, patients=found, query=search.query.strip(), most=most)


@router.get("/{patient_id}")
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


@router.post("/{patient_id}")
def correct(clinic: TheClinic, patient_id: str, correction: Correction) -> dict[str, str]:
    corrected = clinic.store.patients.update(patient_id, correction, version=correction.version, by=correction.by)
    return go(f"/patients/{corrected.id}")


@router.post("/{patient_id}/examine")
def examine(clinic: TheClinic, patient_id: str) -> dict[str, str]:
    return go(f"/visits/{clinic.store.visits.start(Entries(patient_id=patient_id)).id}/examine")


@router.post("/{patient_id}/delete")
def delete(clinic: TheClinic, patient_id: str) -> dict[str, str]:
    clinic.store.patients.delete(patient_id)
    return go("/patients")

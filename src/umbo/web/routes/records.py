"""The records: lists of visits, a saved visit, and finding, correcting, merging or deleting a patient."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from umbo.clinic.people import Deed
from umbo.clinic.records import Person, Stage, Store, rules
from umbo.clinic.records.merges import fuller, merge_refusal
from umbo.clinic.records.stated_patient import patient_doubt
from umbo.clinic.screening.days import Days
from umbo.language import N_, gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page, parts
from umbo.web.routes.due import listed
from umbo.web.routes.log import logged

router = APIRouter()

_PER_PAGE = 30
_LISTS = {
    Stage.UNCONFIRMED: {"title": N_("To confirm"), "when_empty": N_("No visit waits to be confirmed.")},
    Stage.DRAFT: {"title": N_("Not saved"), "when_empty": N_("No examination was left unsaved.")},
    Stage.CONFIRMED: {"title": N_("Confirmed"), "when_empty": N_("No confirmed visits yet.")},
}
_MOST_OFFERED = 5
_MOST_LOGGED = 8


class Search(BaseModel):
    query: str
    offset: int = Field(0, ge=0, le=10**9)
    to_choose: bool = False
    duplicate_of: str = Field("", pattern=r"^\w*$")
    """The patient whose other record is sought, for a merge."""


class Signed(BaseModel):
    by: str = ""
    reason: str = ""


class VisitChange(Signed):
    version: int


class Merging(Signed):
    kept: str


class Deletion(BaseModel):
    visits: int


class Correction(Person, defer_build=False):  # FastAPI cannot wait for a body's schema
    version: int
    by: str = ""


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
def visit(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    found = clinic.store.visits.get(visit_id)
    if found.stage is Stage.DRAFT:
        return RedirectResponse(f"/visits/{found.id}/examine")
    clinic.log.add_once(Deed.OPENED, actor, visit_id=found.id)
    withdrawn = [(one, patient_doubt(rules.put_back(found, one.id))) for one in found.captures if one.withdrawn]
    theirs = clinic.store.follow_ups.of_patient(found.entries.patient_id or "")
    its_own = [entry for entry in theirs if entry.visit_id == found.id or entry.outcome is None]
    day = Days(clinic.store).of_visit(found.id)
    return page(clinic, "visit.html", visit=found, withdrawn=withdrawn, screening_day=day, **listed(its_own))


@router.post("/visits/{visit_id}/confirm")
def confirm(clinic: TheClinic, actor: TheActor, visit_id: str, change: VisitChange) -> dict[str, str]:
    by = actor.or_typed(change.by)
    confirmed = clinic.store.visits.confirm(visit_id, version=change.version, by=by.name)
    clinic.log.add(Deed.CONFIRMED, by, visit_id=confirmed.id)
    return go(f"/visits/{confirmed.id}")


@router.post("/visits/{visit_id}/captures/{capture_id}/put-back")
def put_back(clinic: TheClinic, actor: TheActor, visit_id: str, capture_id: str, change: VisitChange) -> dict[str, str]:
    by = actor.or_typed(change.by)
    amended = clinic.store.visits.put_back(
        visit_id, capture_id, version=change.version, by=by.name, reason=change.reason
    )
    clinic.log.add(Deed.AMENDED, by, visit_id=amended.id)
    return go(f"/visits/{amended.id}", gettext("The capture is part of the visit again."))


@router.get("/patients")
def patients(clinic: TheClinic) -> Response:
    return page(clinic, "patients.html", **_found(clinic.store, Search(query="")))


@router.post("/patients/search")
def search(clinic: TheClinic, search: Search) -> dict[str, str]:
    """A POST, so that a name reaches no log and no history."""
    template, most = ("room/matches.html", _MOST_OFFERED) if search.to_choose else ("parts/found.html", _PER_PAGE)
    return parts(template, **_found(clinic.store, search, most))


@router.get("/patients/{patient_id}")
def patient(clinic: TheClinic, actor: TheActor, patient_id: str) -> Response:
    store = clinic.store
    if kept_id := store.merges.kept_id(patient_id):
        return RedirectResponse(f"/patients/{kept_id}")
    found = store.patients.get(patient_id)
    clinic.log.add_once(Deed.OPENED, actor, patient_id=found.id)
    return page(
        clinic,
        "patient.html",
        patient=found,
        visits=list(store.visits.each(patient_id=patient_id))[::-1],
        drafts=store.visits.find(Stage.DRAFT, patient_id=patient_id),
        draft_count=store.visits.count(Stage.DRAFT, patient_id=patient_id),
        amendments=store.patients.amendments(patient_id),
        merges=store.merges.into(patient_id),
        **listed(store.follow_ups.of_patient(patient_id)),
        **logged(clinic, actor.team, found.id, most=_MOST_LOGGED),
    )


@router.post("/patients/{patient_id}")
def correct(clinic: TheClinic, actor: TheActor, patient_id: str, correction: Correction) -> dict[str, str]:
    by = actor.or_typed(correction.by)
    corrected = clinic.store.patients.update(patient_id, correction, version=correction.version, by=by.name)
    if corrected.version != correction.version:
        clinic.log.add(Deed.AMENDED, by, patient_id=corrected.id)
    return go(f"/patients/{corrected.id}")


@router.get("/patients/{patient_id}/merge")
def find_duplicate(clinic: TheClinic, patient_id: str) -> Response:
    first = clinic.store.patients.get(patient_id)
    likely = Search(query=str(first.birth_date or first.label), duplicate_of=first.id)
    return page(clinic, "patients.html", first=first, **_found(clinic.store, likely))


@router.get("/patients/{patient_id}/merge/{other_id}")
def compare(clinic: TheClinic, patient_id: str, other_id: str) -> Response:
    pair = [clinic.store.patients.get(each) for each in (patient_id, other_id)]
    counts = [clinic.store.visits.count(patient_id=each.id) for each in pair]
    return page(clinic, "merge.html", pair=pair, counts=counts, kept=fuller(*pair), refusal=merge_refusal(*pair))


@router.post("/patients/{patient_id}/merge/{other_id}")
def merge(clinic: TheClinic, actor: TheActor, patient_id: str, other_id: str, merging: Merging) -> dict[str, str]:
    kept, duplicate = (other_id, patient_id) if merging.kept == other_id else (patient_id, other_id)
    by = actor.or_typed(merging.by)
    clinic.store.merges.merge(duplicate, into=kept, by=by.name)
    clinic.log.add_for_each(Deed.MERGED, by, [kept, duplicate])
    return go(f"/patients/{kept}", gettext('The records are merged. You can undo this under "Merged records".'))


@router.post("/patients/{patient_id}/merge/{duplicate_id}/undo")
def undo_merge(
    clinic: TheClinic, actor: TheActor, patient_id: str, duplicate_id: str, signed: Signed
) -> dict[str, str]:
    by = actor.or_typed(signed.by)
    clinic.store.merges.undo(duplicate_id, into=patient_id, by=by.name)
    clinic.log.add_for_each(Deed.AMENDED, by, [patient_id, duplicate_id])
    notice = gettext("The records are separate again. Check that any visit made since the merge is this patient's.")
    return go(f"/patients/{patient_id}", notice)


@router.post("/patients/{patient_id}/delete")
def delete(clinic: TheClinic, actor: TheActor, patient_id: str, deletion: Deletion | None = None) -> dict[str, str]:
    with clinic.log.deleting(actor, [patient_id]):
        clinic.store.patients.delete(patient_id, visits=deletion.visits if deletion else None)
    return go("/patients", gettext("The patient is deleted."))


def _found(store: Store, search: Search, most: int = _PER_PAGE) -> dict[str, object]:
    """One more than a page is asked for, since counting the matches would read every patient again."""
    found = store.patients.search(search.query, limit=most + 1, offset=search.offset, other_than=search.duplicate_of)
    return {
        "patients": found[:most],
        "query": search.query.strip(),
        "duplicate_of": search.duplicate_of,
        "offset": search.offset,
        "previous": max(search.offset - most, 0) if search.offset else None,
        "following": search.offset + most if found[most:] else None,
    }

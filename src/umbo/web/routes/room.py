"""The examination room: its live guidance, and the page's draft of the visit."""

import time
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import ValidationError

from umbo.clinic.people import Actor, Deed, Role
from umbo.clinic.records import Entries, NotFoundError, Person, Visit
from umbo.clinic.records.drafts import Reference, Signature
from umbo.clinic.records.overrule import key_of, replaceable
from umbo.clinic.records.patient import now
from umbo.clinic.records.stated_patient import patient_doubt
from umbo.clinic.screening.days import Days
from umbo.core.model.runtime import on_one_core
from umbo.core.pipeline.guidance import WORDS, Guide
from umbo.core.pipeline.selection import frame_at
from umbo.core.protocol import Action, Question
from umbo.core.protocol.hearing import FREQUENCIES_HZ
from umbo.errors import UmboError
from umbo.language import gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.forms import DraftForms, examiner_of
from umbo.web.rendering import go, page, parts
from umbo.web.routes import backups
from umbo.web.streams import Streams, ThePiece

router = APIRouter()


class _Examination:
    """The live look into one ear."""

    def __init__(self, clinic: Clinic) -> None:
        predictor = clinic.predictor()
        self._guide = Guide(predictor.detector, predictor.spec)
        self._began, self._time_s = time.perf_counter(), -1.0

    def guidance_on(self, picture: bytes) -> dict[str, object]:
        # A frame's time is also its name.
        self._time_s = round(max(time.perf_counter() - self._began, self._time_s + 0.001), 3)
        with on_one_core():
            guidance = self._guide.add(frame_at(picture, self._time_s))
        headline, advice = map(gettext, WORDS[guidance.cue])
        return {
            "time_s": self._time_s,
            "cue": guidance.cue,
            "headline": headline,
            "advice": advice,
            "progress": guidance.progress,
            "has_enough": guidance.has_enough,
            "segments": [segment.model_dump() for segment in guidance.segments],
            "held_times_s": guidance.held_times_s,
        }


_examinations: Streams[_Examination] = Streams(most_bytes=8_000_000)


class Saving(DraftForms):
    same_patient: bool = False
    today: bool = False
    by: str = ""
    reason: str = ""


@router.get("/")
def empty_room(clinic: TheClinic, actor: TheActor, visit: str = "", patient: str | None = None) -> Response:
    """Nothing is stored until something is entered. `visit` is the id that the page then gave it."""
    with suppress(NotFoundError):
        return RedirectResponse(f"/visits/{clinic.store.visits.get(visit).id}/examine")
    unbegun = Visit(
        id="",
        version=0,
        started_at=now(),
        hides_reading=clinic.store.settings().hide_reading,
        patient=clinic.store.patients.get(patient) if patient else None,
        entries=Entries(patient_id=patient),
    )
    if patient:
        clinic.log.add_once(Deed.OPENED, actor, patient_id=patient)
    return page(clinic, "room.html", **_shown(clinic, actor, unbegun), **backups.notice_of(clinic))


@router.get("/visits/{visit_id}/examine")
def room(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    visit = clinic.store.visits.get(visit_id)
    if visit.saved_at and not actor.may(Role.CLINICIAN):  # as after Back from saving it
        return RedirectResponse(f"/visits/{visit.id}")
    clinic.log.add_once(Deed.OPENED, actor, visit_id=visit.id)
    return page(clinic, "room.html", **_shown(clinic, actor, visit))


@router.post("/room/guidance")
async def guide_live(clinic: TheClinic, piece: ThePiece) -> Response:
    """The browser sends one JPEG, and waits for the answer before it sends the next."""
    return JSONResponse(await _examinations.take(piece, partial(_Examination, clinic), _Examination.guidance_on))


@router.post("/room/draft")
def keep(clinic: TheClinic, actor: TheActor, forms: DraftForms) -> dict[str, object]:
    """`is_whole` says that the server has all of the draft, so the browser need not keep it."""
    stored = clinic.store.drafts.visit(forms)
    if stored.saved_at and stored.sender and stored.sender.key == forms.key:  # the answer to Save was lost
        return {**_after_saving(clinic, stored), "is_whole": True}
    draft, problems = forms.read(stored, clinic, actor)
    visit = clinic.store.drafts.keep(draft)
    if visit.version != stored.version:
        clinic.log.add_once(Deed.CHANGED, actor, visit_id=visit.id)
    if visit.patient and visit.patient != stored.patient:  # the room now shows their earlier pictures
        clinic.log.add_once(Deed.OPENED, actor, patient_id=visit.patient.id)
    person = None
    with suppress(ValidationError):  # it is still being typed
        person = forms.person
    is_held = any(getattr(forms, side).findings != visit.ear(side).findings for side in forms.held)
    return {
        **parts("room/room.html", **_shown(clinic, actor, visit, person, confirm=forms.confirm)),
        "version": visit.version,
        "problems": problems,
        "is_whole": not (visit.saved_at or problems or is_held or forms.names_new_patient),
    }


@router.post("/room/save")
def save(clinic: TheClinic, actor: TheActor, saving: Saving) -> dict[str, str]:
    if saving.confirm:
        actor.require(Role.CLINICIAN)
    stored, by = clinic.store.drafts.visit(saving), actor.or_typed(saving.by)
    draft, problems = saving.model_copy(update={"held": frozenset()}).read(stored, clinic, actor)
    if problems:
        raise UmboError(" ".join(problems.values()))
    said = saving.model_dump(include=Saving.model_fields.keys() - DraftForms.model_fields.keys())
    said["by"] = by.name
    visit = clinic.store.drafts.save(draft, Signature(new_patient=saving.person, confirm=saving.confirm, **said))
    _log_saving(clinic, by.or_typed(saving.by or saving.examiner), stored, visit)
    return _after_saving(clinic, visit)


@router.post("/room/discard")
def discard(clinic: TheClinic, actor: TheActor, reference: Reference) -> dict[str, str]:
    day = Days(clinic.store).of_visit(reference.visit)
    stored = None
    with suppress(NotFoundError):
        stored = clinic.store.visits.get(reference.visit)
    clinic.store.drafts.discard(reference)
    if stored and not stored.saved_at:
        clinic.log.add(Deed.DELETED, actor, patient_id=stored.entries.patient_id, visit_id=stored.id)
    return go(f"/screening/{day.id}" if day else "/")


def _log_saving(clinic: Clinic, by: Actor, before: Visit, after: Visit) -> None:
    if not before.saved_at:
        clinic.log.add(Deed.SAVED, by, visit_id=after.id)
        if after.confirmed_by:
            clinic.log.add(Deed.CONFIRMED, by, visit_id=after.id)
    elif after.version != before.version:
        for patient_id in {before.entries.patient_id, after.entries.patient_id}:
            clinic.log.add(Deed.AMENDED, by, patient_id=patient_id, visit_id=after.id)


def _after_saving(clinic: Clinic, visit: Visit) -> dict[str, str]:
    """A screening day goes on with the next child."""
    day = None if visit.amendments else Days(clinic.store).of_visit(visit.id)
    return go(f"/screening/{day.id}?after={visit.entries.patient_id}" if day else f"/visits/{visit.id}")


def _shown(
    clinic: Clinic, actor: Actor, visit: Visit, new_patient: Person | None = None, *, confirm: bool = False
) -> dict[str, object]:
    person = visit.patient or new_patient
    follow_ups = clinic.store.follow_ups.of_patient(visit.patient.id) if visit.patient else []
    visit, questions = clinic.store.drafts.foresee(visit, new_patient, confirm=confirm)
    return {
        "visit": visit,
        "examiner": actor.account and examiner_of(visit, clinic, actor),
        "questions": questions,
        "due": [entry for entry in follow_ups if entry.outcome is None and entry.examined_at < visit.started_at],
        "replaceable": [key_of(step) for step in replaceable(visit.plan)] if visit.plan else [],
        "Action": Action,
        "Question": Question,
        "FREQUENCIES_HZ": FREQUENCIES_HZ,
        "person": person,
        "doubt": patient_doubt(visit, person),
        "earlier": clinic.store.visits.last_pictured(visit),
        "today": now().date(),
        "screening_day": Days(clinic.store).of_visit(visit.id),
        "has_camera_folder": clinic.camera_folder.path is not None,
    }

"""The examination room: its live guidance, and the changes that it makes to a visit."""

import time
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool
from pydantic import Json

from umbo.clinic.records import ConflictError, Entries, Stage, Store, Visit
from umbo.clinic.records.media_files import suffix_of
from umbo.clinic.records.patient import as_line, now
from umbo.clinic.records.stated_patient import patient_doubt
from umbo.core.model.runtime import on_one_core
from umbo.core.pipeline.guidance import WORDS, Guide
from umbo.core.pipeline.selection import frame_at
from umbo.core.pipeline.stated_side import curve_refusal
from umbo.core.tympanometry.curve_file import read_curve
from umbo.core.tympanometry.tympanogram import SURVEY
from umbo.errors import UmboError
from umbo.io.media.errors import MediaError, OwnFaultError
from umbo.language import gettext
from umbo.vocabulary import Side
from umbo.web.clinic import TheClinic
from umbo.web.forms import Change, Forms
from umbo.web.rendering import Changed, go, page

router = APIRouter()

_LARGEST_CURVE_BYTES = 5_000_000


class CurveChange(Change):
    side: Side
    high_tone: bool = False


class Saving(Change):
    confirm: bool = False
    same_patient: bool = False
    """The examiner's word, against a file that names someone else."""


@router.get("/")
def empty_room(clinic: TheClinic) -> Response:
    unbegun = Visit(id="", version=0, started_at=now(), hides_reading=clinic.store.settings().hide_reading)
    return page(clinic, "room.html", visit=unbegun)


@router.get("/visits/{visit_id}/examine")
def room(clinic: TheClinic, visit_id: str) -> Response:
    return page(clinic, "room.html", visit=clinic.store.visits.get(visit_id))


@router.websocket("/room/guidance")
async def guide_live(socket: WebSocket, clinic: TheClinic) -> None:
    """The browser sends one JPEG, waits for the answer, and only then takes the next frame."""
    await socket.accept()
    began, time_s = time.perf_counter(), -1.0
    predictor = await run_in_threadpool(clinic.predictor)
    guide = Guide(predictor.detector, predictor.spec)
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            time_s = round(max(time.perf_counter() - began, time_s + 0.001), 3)  # a frame's time is also its name
            try:
                answer = await run_in_threadpool(_guidance_on, guide, message.get("bytes") or b"", time_s)
            except OwnFaultError:
                raise
            except MediaError:
                await socket.close(status.WS_1003_UNSUPPORTED_DATA, "Send one JPEG a message.")
                return
            await socket.send_json(answer)


@router.post("/room/entries")
def enter(clinic: TheClinic, forms: Forms) -> Changed:
    entries = forms.entered_in(_entries_of(clinic.store, forms))
    if forms.new_patient:
        entries = entries.changed(patient_id=clinic.store.patients.add_unless_known(forms.new_patient).id)
    return _store(clinic.store, forms, entries)


@router.post("/room/curve")
def add_curve(clinic: TheClinic, change: Annotated[Json[CurveChange], Form()], file: UploadFile) -> Changed:
    name = as_line(file.filename or "curve")
    if change.high_tone:
        raise UmboError(gettext("Only 226 Hz curves can be typed. Enter a 1000 Hz trace's type and numbers instead."))
    if (file.size or 0) > _LARGEST_CURVE_BYTES:
        raise UmboError(
            gettext("%(name)s is too large for a tympanogram. Choose a table of pressure and admittance.", name=name)
        )
    with clinic.on_disk(file.file, suffix_of(name)) as path:
        try:
            curve = read_curve(path, gettext("curve file"), SURVEY)  # a file's name may be a patient's
        except UmboError as error:
            raise UmboError(str(error).replace(path.name, name)) from None
    if refusal := curve_refusal(name, curve, change.side):
        raise UmboError(refusal)
    return _store(clinic.store, change, _entries_of(clinic.store, change).with_ear(change.side, tympanogram=curve))


@router.post("/room/swap")
def swap_sides(clinic: TheClinic, change: Change) -> Changed:
    return Changed.to(clinic.store.visits.swap_sides(change.visit, **change.authorship), follows=False)


@router.post("/room/save")
def save(clinic: TheClinic, saving: Saving) -> dict[str, str]:
    visits = clinic.store.visits
    if not saving.same_patient and patient_doubt(visits.get(saving.visit)):
        raise UmboError(gettext("Not saved: change the patient, remove the DICOM file, or tick that you have checked."))
    if saving.confirm:
        visits.confirm(saving.visit, version=saving.version, by=visits.get(saving.visit).entries.examiner)
    else:
        visits.save(saving.visit, version=saving.version)
    return go(f"/visits/{saving.visit}")


@router.post("/room/discard")
def discard(clinic: TheClinic, change: Change) -> dict[str, str]:
    if change.visit:
        clinic.store.visits.discard(change.visit, version=change.version)
    return go("/")


def _entries_of(store: Store, change: Change) -> Entries:
    if not change.visit:
        return Entries()
    visit = store.visits.get(change.visit)
    if visit.version != change.version:  # before a new patient is added for nothing
        raise ConflictError(gettext("This visit was changed in another window."))
    return visit.entries


def _store(store: Store, change: Change, entries: Entries) -> Changed:
    if not change.visit:
        return Changed.to(store.visits.start(entries))
    visit = store.visits.update(change.visit, entries, **change.authorship)
    # A draft is checked when it is saved. An amendment has no later step.
    return Changed.to(visit, notice=None if visit.stage is Stage.DRAFT else patient_doubt(visit))


def _guidance_on(guide: Guide, picture: bytes, time_s: float) -> dict[str, object]:
    with on_one_core():
        guidance = guide.add(frame_at(picture, time_s))
    headline, advice = map(gettext, WORDS[guidance.cue])
    return {
        "time_s": time_s,
        "cue": guidance.cue,
        "headline": headline,
        "advice": advice,
        "progress": guidance.progress,
        "has_enough": guidance.has_enough,
        "segments": [segment.model_dump() for segment in guidance.segments],
        "held_times_s": guidance.held_times_s,
    }

"""Take in a capture, or a part of one, and read it. Sending it twice stores it once."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field, Json

from umbo.clinic.people import Actor, Deed
from umbo.clinic.records import Capture, NewCapture, best_frames
from umbo.clinic.records.drafts import Reference
from umbo.clinic.records.patient import Id, now
from umbo.clinic.records.stated_patient import patient_doubt
from umbo.core.pipeline.excerpt import Excerpt, filmstrip
from umbo.core.pipeline.reading import advice_on
from umbo.core.pipeline.segments import Selection
from umbo.core.pipeline.selection import Shortlist, select_frames, select_shortlists
from umbo.core.pipeline.stated_side import picture_doubt, side_in_picture
from umbo.errors import UmboError
from umbo.io.media import open_media
from umbo.io.media.encoding import data_url
from umbo.language import gettext
from umbo.vocabulary import Side
from umbo.web.acting import TheActor
from umbo.web.clinic import Clinic, TheClinic

router = APIRouter(prefix="/captures")


class NewPicture(Reference):
    id: Id
    side: Side
    waited_s: float = Field(0, ge=0, le=1e10)
    """Since it was made. The browser's clock may be wrong, so it gives no date."""


class LiveCapture(NewPicture):
    segments: list[Shortlist] = Field(min_length=1, max_length=8)
    """The frames are sent in the order in which these name them."""


class NewExcerpt(NewPicture):
    excerpt: Excerpt


class Stored(BaseModel):
    visit: str
    """The one that holds the capture."""
    advice: str | None
    """Why it cannot be read."""
    doubt: str | None = None
    """That its file is of this ear or this patient."""


@router.post("/live")
def add_live(
    clinic: TheClinic, actor: TheActor, change: Annotated[Json[LiveCapture], Form()], frames: list[UploadFile]
) -> Stored:
    times_s = [time_s for segment in change.segments for time_s in segment.times_s]
    if len(times_s) != len(frames) or not all(segment.times_s for segment in change.segments):
        raise UmboError(gettext("The capture did not arrive whole. Take it again."))
    pictures = {time_s: frame.file.read() for time_s, frame in zip(times_s, frames, strict=True)}
    predictor = clinic.predictor()
    selection = select_shortlists(change.segments, pictures, predictor.detector, predictor.spec)
    return _add(clinic, actor, change, _read(clinic, change, selection))


@router.post("/file")
def add_file(
    clinic: TheClinic, actor: TheActor, change: Annotated[Json[NewPicture], Form()], file: UploadFile
) -> Stored:
    with clinic.on_disk(file.file) as path:
        new, stated = _read(clinic, change, clinic.predictor().select(path)), side_in_picture(path)
        stored = _add(clinic, actor, change, replace(new, original=path, original_name=file.filename or ""))
    doubts = [patient_doubt(clinic.store.visits.get(stored.visit))]
    if doubt := picture_doubt(gettext("The file"), stated, change.side):
        doubts += [doubt, gettext('If so, press "Wrong side?".')]
    stored.doubt = " ".join(filter(None, doubts)) or None
    return stored


@router.post("/{capture_id}/original")
def attach_original(clinic: TheClinic, capture_id: str, file: UploadFile) -> None:
    with clinic.on_disk(file.file) as path:
        clinic.store.visits.attach_original(capture_id, path, file.filename or "")


@router.get("/{capture_id}/filmstrip")
def stills(clinic: TheClinic, capture_id: str) -> list[dict[str, float | str]]:
    return [
        {"time_s": still.time_s, "picture": data_url(still.jpeg)}
        for still in filmstrip(_source_of(clinic.store.visits.capture(capture_id)))
    ]


@router.post("/{capture_id}/excerpt")
def add_excerpt(clinic: TheClinic, actor: TheActor, capture_id: str, change: NewExcerpt) -> Stored:
    """The part is stored beside the whole, whose reading is kept."""
    source, predictor = clinic.store.visits.capture(capture_id), clinic.predictor()
    with open_media(_source_of(source)) as media:
        selection = select_frames(change.excerpt.of(media), predictor.detector, predictor.spec)
    part = replace(
        _read(clinic, change, selection),
        original=_source_of(source),
        original_name=source.original_name,
        made_at=source.made_at,
        cut_from=source.whole,
        excerpt=change.excerpt,
    )
    return _add(clinic, actor, change, part)


def _source_of(capture: Capture) -> Path:
    return capture.original or capture.pictures[0]


def _read(clinic: Clinic, change: NewPicture, selection: Selection) -> NewCapture:
    return NewCapture(
        id=change.id,
        side=change.side,
        prediction=clinic.predictor().predict(selection),
        frames=best_frames(selection),
        made_at=(now() - timedelta(seconds=change.waited_s)).astimezone(),
    )


def _add(clinic: Clinic, actor: Actor, reference: Reference, new: NewCapture) -> Stored:
    visit, obstacle = clinic.store.drafts.add_capture(reference, new), new.prediction.obstacle
    if new.cut_from:
        clinic.log.add_once(Deed.CHANGED, actor, visit_id=visit.id)
    else:
        clinic.log.add_once(Deed.CAPTURED, actor, visit_id=visit.id, detail=new.id)
    return Stored(visit=visit.id, advice=obstacle and advice_on(obstacle))

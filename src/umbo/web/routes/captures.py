"""Take in a capture, read it, and correct it afterwards."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import Field, Json

from umbo.clinic.records import Capture, ConflictError, NewCapture, NotFoundError, Visit, best_frames
from umbo.clinic.records.stated_patient import patient_doubt
from umbo.core.pipeline.excerpt import Excerpt, filmstrip
from umbo.core.pipeline.reading import advice_on
from umbo.core.pipeline.segments import Selection
from umbo.core.pipeline.selection import Shortlist, select_frames, select_shortlists
from umbo.core.pipeline.stated_side import picture_doubt, side_in_picture
from umbo.errors import UmboError
from umbo.io.media import open_media
from umbo.io.media.encoding import data_url
from umbo.language import N_, gettext
from umbo.vocabulary import Side
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.forms import Change
from umbo.web.rendering import Changed

router = APIRouter(prefix="/captures")

_MOVED = N_(
    "The visit was changed in another window and may now be someone else's. "
    "The capture is kept in a new visit of its own."
)


class SideChange(Change):
    side: Side


class Move(SideChange):
    with_findings: bool = False


class NewPicture(SideChange):
    id: str = Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")
    """The browser's own, so that sending a capture twice stores it once."""


class LiveCapture(NewPicture):
    segments: list[Shortlist] = Field(min_length=1, max_length=8)
    """The frames are sent in the order in which these name them."""


class NewExcerpt(NewPicture):
    excerpt: Excerpt


@router.post("/live")
def add_live(clinic: TheClinic, change: Annotated[Json[LiveCapture], Form()], frames: list[UploadFile]) -> Changed:
    times_s = [time_s for segment in change.segments for time_s in segment.times_s]
    if len(times_s) != len(frames) or not all(segment.times_s for segment in change.segments):
        raise UmboError(gettext("The capture did not arrive whole. Take it again."))
    pictures = {time_s: frame.file.read() for time_s, frame in zip(times_s, frames, strict=True)}
    predictor = clinic.predictor()
    return _add(clinic, change, select_shortlists(change.segments, pictures, predictor.detector, predictor.spec))


@router.post("/file")
def add_file(clinic: TheClinic, change: Annotated[Json[NewPicture], Form()], file: UploadFile) -> Changed:
    with clinic.on_disk(file.file) as path:
        selection, stated = clinic.predictor().select(path), side_in_picture(path)
        changed = _add(clinic, change, selection, path, file.filename or "")
    doubts = [patient_doubt(clinic.store.visits.get(changed.visit))]
    if doubt := picture_doubt(gettext("The file"), stated, change.side):
        doubts.append(" ".join([doubt, gettext('If so, press "Wrong side?".')]))
    changed.notice = " ".join(filter(None, [*doubts, changed.notice])) or None
    return changed


@router.post("/{capture_id}/original")
def attach_original(
    clinic: TheClinic, capture_id: str, change: Annotated[Json[Change], Form()], file: UploadFile
) -> Changed:
    with clinic.on_disk(file.file) as path:
        visit = clinic.store.visits.attach_original(capture_id, path, file.filename or "")
    return Changed.to(visit, follows=(visit.id, visit.version) == (change.visit, change.version))


@router.get("/{capture_id}/filmstrip")
def stills(clinic: TheClinic, capture_id: str) -> list[dict[str, float | str]]:
    return [
        {"time_s": still.time_s, "picture": data_url(still.jpeg)}
        for still in filmstrip(_source_of(clinic.store.visits.capture(capture_id)))
    ]


@router.post("/{capture_id}/excerpt")
def add_excerpt(clinic: TheClinic, capture_id: str, change: NewExcerpt) -> Changed:
    """The excerpt is a new capture, so the reading of the whole is kept."""
    whole = clinic.store.visits.capture(capture_id)
    predictor = clinic.predictor()
    with open_media(_source_of(whole)) as media:
        selection = select_frames(change.excerpt.of(media), predictor.detector, predictor.spec)
    return _add(clinic, change, selection, _source_of(whole), whole.original_name, change.excerpt.words)


@router.post("/{capture_id}/side")
def set_side(clinic: TheClinic, capture_id: str, change: Move) -> Changed:
    visit = clinic.store.visits.set_side(
        change.visit, capture_id, change.side, with_findings=change.with_findings, **change.authorship
    )
    return Changed.to(visit, follows=not change.with_findings)


@router.post("/{capture_id}/remove")
def remove(clinic: TheClinic, capture_id: str, change: Change) -> Changed:
    return Changed.to(clinic.store.visits.remove_capture(change.visit, capture_id, **change.authorship))


def _source_of(capture: Capture) -> Path:
    return capture.original or capture.pictures[0]


def _add(
    clinic: Clinic,
    change: NewPicture,
    selection: Selection,
    original: Path | None = None,
    name: str = "",
    edit: str = "",
) -> Changed:
    visits, prediction = clinic.store.visits, clinic.predictor().predict(selection)
    new = NewCapture(
        id=change.id,
        side=change.side,
        prediction=prediction,
        frames=best_frames(selection),
        original=original,
        original_name=name,
        edit=edit,
    )
    try:
        visit = (
            visits.add_capture(change.visit, new, **change.authorship) if change.visit else _in_new_draft(clinic, new)
        )
    except (ConflictError, NotFoundError):
        visit = _in_new_draft(clinic, new)
    if change.visit and visit.id != change.visit:
        return Changed.to(visit, follows=False, notice=gettext(_MOVED))

    follows = not change.visit or visit.version == change.version + 1
    if follows and prediction.obstacle is None and visit.entries.ear(new.side).chosen_capture:
        entries = visit.entries.with_ear(new.side, chosen_capture=None)  # so that the new capture stands
        visit = visits.update(visit.id, entries, version=visit.version, by=change.by, reason=change.reason)
    chosen = visit.ear(new.side).capture
    if prediction.obstacle and chosen and chosen.id != new.id:
        notice = " ".join([advice_on(prediction.obstacle), gettext("The earlier capture stands.")])
        return Changed.to(visit, follows=follows, notice=notice)
    return Changed.to(visit, follows=follows)


def _in_new_draft(clinic: Clinic, new: NewCapture) -> Visit:
    """A retry leaves no empty draft behind, whether it fails again or the first try had in fact arrived."""
    visits = clinic.store.visits
    draft = visits.start()
    try:
        return visits.add_capture(draft.id, new, version=draft.version)
    finally:
        if not visits.get(draft.id).captures:
            visits.discard(draft.id, version=draft.version)

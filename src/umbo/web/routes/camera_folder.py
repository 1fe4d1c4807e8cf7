"""The folder that a Wi-Fi camera saves to: choosing it, and handing its new files to the room."""

from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from umbo.clinic.records.patient import as_line
from umbo.errors import UmboError
from umbo.language import gettext
from umbo.web.access import visitor_of
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go

router = APIRouter(prefix="/camera-folder")

_CHUNK_BYTES = 1 << 20


class Choice(BaseModel):
    folder: str = Field(max_length=4096)


class Watcher(BaseModel):
    visit: str = Field(max_length=200)
    begin: bool = False
    """Take the folder over from any other visit."""
    answered: list[str] = []


@router.post("")
def choose(clinic: TheClinic, request: Request, choice: Choice) -> dict[str, str]:
    if not visitor_of(request.scope).may_be_owner:
        raise UmboError(gettext("Only the computer that runs Umbo can choose the camera folder."))
    clinic.camera_folder.choose(choice.folder)
    return go("/settings", gettext("Settings saved."))


@router.post("/offers")
def next_offer(clinic: TheClinic, watcher: Watcher) -> dict[str, object]:
    folder = clinic.camera_folder
    if watcher.begin:
        folder.begin(watcher.visit)
    offer = folder.next_offer(watcher.visit, watcher.answered)
    return {
        "is_taken": folder.is_taken(watcher.visit),
        "offer": offer and {"id": offer.id, "name": as_line(offer.path.name), "problem": offer.problem},
    }


@router.get("/offers/{offer_id}")
def offered_file(clinic: TheClinic, offer_id: str) -> Response:
    file = clinic.camera_folder.open(offer_id)

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    return StreamingResponse(chunks(), media_type="application/octet-stream")

"""Second opinions: addresses, sending visits, taking in files, and the lists of what waits."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import segno
from fastapi import APIRouter, Form, Query, Response, UploadFile
from pydantic import BaseModel, Field

from umbo.clinic.exchange.contacts import Contact, Contacts
from umbo.clinic.exchange.file import SUFFIX
from umbo.clinic.exchange.keys import Address, own_keys
from umbo.clinic.exchange.queue import Queue, State
from umbo.clinic.exchange.receiving import receive
from umbo.clinic.exchange.requests import Requests
from umbo.clinic.exchange.sending import Outgoing, make_file
from umbo.clinic.people import Actor, Role
from umbo.clinic.records import NotFoundError, RecordError
from umbo.clinic.records.patient import as_line, new_id, now
from umbo.clinic.records.reviews import Comment, Request
from umbo.errors import UmboError
from umbo.io.media import open_media
from umbo.language import gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import download, go, page, parts

router = APIRouter(prefix="/review")

Tab = Literal["queue", "answered", "waiting", "replies"]
_PER_PAGE, _MOST_OFFERED = 30, 200
_FILE_KEPT_S = 900


@dataclass(frozen=True, slots=True)
class Made:
    """A file that waits in memory to be downloaded."""

    contact: Contact
    outgoing: Outgoing
    name: str
    made_s: float


_made: dict[str, Made] = {}


class To(BaseModel):
    address: str | None = None


class Sending(To):
    visits: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,64}:[0-9]{1,9}$")]] = Field(default_factory=list)
    """Each with the version that was shown."""
    question: Comment = ""
    without_name: bool = False
    with_note: bool = False
    with_clip: bool = False


@router.get("")
def lists(
    clinic: TheClinic, actor: TheActor, show: Tab | None = None, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    return page(clinic, "review/lists.html", outcomes=[], **_listed(clinic, actor, show, offset))


@router.post("/receive")
def take_in(
    clinic: TheClinic, actor: TheActor, files: list[UploadFile], show: Annotated[Tab | None, Form()] = None
) -> dict[str, str]:
    """Each file on its own, so one that is refused holds up no other."""
    outcomes = []
    for file in files:
        try:
            received = receive(clinic.store, file.file, actor=actor)
        except UmboError as error:
            outcomes.append((as_line(file.filename or ""), "alert", [str(error)]))
        else:
            outcomes.append((as_line(file.filename or ""), "caution" if received.remarks else "good", received.summary))
            show = "replies" if received.has_replies else "queue" if actor.may(Role.CLINICIAN) else show
    return parts("review/listed.html", outcomes=outcomes, **_listed(clinic, actor, show, 0))


@router.get("/send")
def choose_visits(clinic: TheClinic, visit: Annotated[str | None, Query(pattern=r"^[\w-]+$")] = None) -> Response:
    offers, contacts = Requests(clinic.store).offers(visit, _MOST_OFFERED), Contacts(clinic.store).all()
    return page(clinic, "review/send.html", offers=offers, contacts=contacts)


@router.post("/send")
def send(clinic: TheClinic, actor: TheActor, sending: Sending) -> dict[str, str]:
    contact = Contacts(clinic.store).get(sending.address or "")
    if not sending.visits:
        raise RecordError(gettext("Choose at least one visit."))
    request = Request(
        question=sending.question,
        with_name=not sending.without_name,
        with_note=sending.with_note,
        with_clip=sending.with_clip,
    )
    versions = {visit_id: int(version) for visit_id, version in (one.split(":") for one in sending.visits)}
    return _make(clinic, actor, contact, Requests(clinic.store).ask(versions, contact.address, request))


@router.post("/files")
def make(clinic: TheClinic, actor: TheActor, to: To) -> dict[str, str]:
    """Of the replies to an address, and all that was chosen for it and still waits."""
    return _make(clinic, actor, Contacts(clinic.store).get(to.address or ""), None)


@router.get("/files/{key}")
def made(clinic: TheClinic, key: str) -> Response:
    return page(clinic, "review/file.html", key=key, made=_file(key))


@router.get("/files/{key}/download")
def save(key: str) -> Response:
    file = _file(key)
    return download(file.outgoing.content, "application/octet-stream", file.name)


@router.post("/requests/{case_id}/stop")
def stop_waiting(clinic: TheClinic, case_id: str) -> dict[str, str]:
    Requests(clinic.store).stop_waiting(case_id)
    return go("/review?show=waiting")


@router.get("/addresses")
def addresses(clinic: TheClinic) -> Response:
    own = own_keys(clinic.store).address
    code = segno.make_qr(str(own).upper(), error="m").png_data_uri(scale=6)  # capitals make a smaller code
    return page(clinic, "review/addresses.html", own=own, code=code, contacts=Contacts(clinic.store).all())


@router.post("/addresses")
def add_address(
    clinic: TheClinic,
    name: Annotated[str, Form()] = "",
    address: Annotated[str, Form()] = "",
    picture: UploadFile | None = None,
) -> dict[str, str]:
    given = {Address.parse(address)} if address.strip() or not (picture and picture.size) else set()
    given |= {_address_in(clinic, picture)} if picture and picture.size else set()
    if len(given) > 1:
        raise RecordError(gettext("The text and the QR code are two different addresses. Give only one."))
    Contacts(clinic.store).add(given.pop(), name)
    return go("/review/addresses")


@router.post("/addresses/remove")
def remove_address(clinic: TheClinic, to: To) -> dict[str, str]:
    Contacts(clinic.store).remove(to.address or "")
    return go("/review/addresses")


def _listed(clinic: Clinic, actor: Actor, show: Tab | None, offset: int) -> dict[str, object]:
    queue, requests = Queue(clinic.store), Requests(clinic.store)
    cases = {state: queue.count(state) if actor.may(Role.CLINICIAN) else 0 for state in (State.WAITING, State.ANSWERED)}
    show = show or ("queue" if any(cases.values()) else "waiting")
    found: Sequence[object]
    if show in ("queue", "answered"):
        actor.require(Role.CLINICIAN)
        found = queue.find(State.WAITING if show == "queue" else State.ANSWERED, _PER_PAGE + 1, offset)
    else:
        found = (requests.waiting if show == "waiting" else requests.answered)(_PER_PAGE + 1, offset)
    return {
        "show": show,
        "rows": found[:_PER_PAGE],
        "previous": max(offset - _PER_PAGE, 0) if offset else None,
        "following": offset + _PER_PAGE if found[_PER_PAGE:] else None,
        "cases": cases,
        "asked": requests.count_waiting(),
        "unsent": queue.count_unsent_replies(),
        "contacts": Contacts(clinic.store).all(),
        "hides_reading": clinic.store.settings().hide_reading,
    }


def _make(clinic: Clinic, actor: Actor, contact: Contact, only: list[str] | None) -> dict[str, str]:
    outgoing, key = make_file(clinic.store, Address.parse(contact.address), only, actor=actor), new_id()
    for old, file in list(_made.items()):
        if time.time() - file.made_s > _FILE_KEPT_S:
            _made.pop(old, None)
    _made[key] = Made(contact, outgoing, f"{now():%Y-%m-%d-%H%M%S}-for-{contact.address[-8:]}{SUFFIX}", time.time())
    return go(f"/review/files/{key}")


def _file(key: str) -> Made:
    if (file := _made.get(key)) and time.time() - file.made_s <= _FILE_KEPT_S:
        return file
    raise NotFoundError(gettext("This file is no longer kept. Make it again under Review."))


def _address_in(clinic: Clinic, picture: UploadFile) -> Address:
    with clinic.on_disk(picture.file) as path, open_media(path) as media:
        frame = next(media.frames())
    for longest_side in (1600, 800):
        if text := cv2.QRCodeDetectorAruco().detectAndDecode(frame.rgb(longest_side))[0]:
            return Address.parse(text)
    raise RecordError(gettext("No QR code could be read in this picture."))

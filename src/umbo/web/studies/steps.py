"""What a participant's page shows and sends back, and where each page is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Protocol

from fastapi import Depends, Response
from fastapi.responses import JSONResponse
from markupsafe import Markup
from pydantic import BaseModel, Field
from starlette.requests import HTTPConnection

from umbo.clinic.export.pictures import stored_jpeg
from umbo.clinic.records import Store
from umbo.clinic.records.media_files import media_path
from umbo.io.media.encoding import data_url
from umbo.research.studies.participants import Participant, behind, holder_of
from umbo.research.studies.projects import Answer, Project, load_project
from umbo.research.studies.sets import StudyCase
from umbo.web.access import Grant, sign_in_link
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import render


def page_of(project: Project) -> str:
    return f"/studies/{project.use}/{project.id}"


def home_of(participant: Participant) -> str:
    return f"/take/{participant.door}/"


def grant_for(store: Store, key: str) -> Grant | None:
    """Their own pages, and the scripts and styles, which hold no data."""
    with store.database.reading() as connection:
        holder = holder_of(connection, key)
    if holder is None:
        return None
    return Grant(f"participant {holder.id}", home_of(holder), (home_of(holder), "/static/", "/style.css"))


def links_for(request: HTTPConnection, participants: Iterable[Participant]) -> dict[str, str]:
    """By id, at the address that other computers can reach, where there is one."""
    network = getattr(request.app.state, "network", None)
    origin = network.origins[0] if network and request.url.scheme == "http" else str(request.base_url).rstrip("/")
    return {one.id: sign_in_link(origin, one.key) for one in participants if one.key}


@dataclass(frozen=True, slots=True)
class Seat:
    """A participant whose link works."""

    clinic: Clinic
    project: Project
    participant: Participant

    @property
    def store(self) -> Store:
        return self.clinic.store

    @property
    def home(self) -> str:
        """Ends in a slash. Their link opens everything below it."""
        return home_of(self.participant)

    def url(self, media_name: str) -> str:
        """Of a case's `picture`, `clip` or `outlined`. Names are random, so only one that was sent can be asked for."""
        return f"{self.home}media/{media_name}"


@dataclass(frozen=True, slots=True)
class Action:
    """A button. Any other `<button data-action="name" data-key="key">` in a step's markup works alike."""

    name: str
    words: str
    key: str = ""
    """As in a browser's `KeyboardEvent.key`. With "Enter" it is the main button."""
    with_answer: bool = False
    """Whether it sends the form to `Course.answer`, as against calling `Course.act`."""


@dataclass(frozen=True, slots=True)
class Shown:
    """Of the case, only its picture or clip is sent."""

    case: StudyCase
    ticket: str
    """Comes back with the answer, so that a repeated or outdated one can be told."""
    answer: Answer | None = None
    """Fills in the form."""
    asks: bool = True
    """False leaves the form out."""
    outlined: bool = False
    seconds_left: float | None = None


@dataclass(frozen=True, slots=True)
class Step:
    title: str = ""
    done: int = 0
    total: int = 0
    html: str = ""
    """From a template: the whole screen, or with a case, a panel above the form."""
    case: Shown | None = None
    actions: tuple[Action, ...] = ()


class Reply(BaseModel):
    ticket: str = Field(max_length=200)
    answer: Answer
    """As sent: see `Question.checked`."""
    action: str = ""
    seconds_left: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Under a time limit, by the browser's clock."""
    out_of_time: bool = False


class Course(Protocol):
    """The page repeats a reply until it is acknowledged, so the same one may come twice."""

    def step(self, seat: Seat) -> Step:
        """Where the participant stands, when their page loads."""

    def answer(self, seat: Seat, reply: Reply) -> Step: ...

    def act(self, seat: Seat, action: str) -> Step: ...


class Venue(Protocol):
    """Where a step is shown: a `Seat`, or a page of the owner's."""

    @property
    def project(self) -> Project: ...

    @property
    def store(self) -> Store: ...

    def url(self, media_name: str) -> str: ...


def step_response(seat: Venue, step: Step) -> Response:
    shown, picture = step.case, None
    if shown:  # within the step, which saves a round trip while the clock runs
        jpeg = stored_jpeg(media_path(seat.store.folder, shown.case.picture))
        picture = Markup(data_url(jpeg))
    html = render("study/step.html", seat=seat, step=step, picture=picture)
    ticket = shown.ticket if shown and shown.asks else None
    return JSONResponse({"html": html, "ticket": ticket, "seconds_left": shown.seconds_left if shown else None})


def seat_at(clinic: TheClinic, door: str) -> Seat:
    with clinic.store.database.reading() as connection:
        participant = behind(connection, door)
        return Seat(clinic, load_project(connection, participant.project_id), participant)


TheSeat = Annotated[Seat, Depends(seat_at)]
"""For a route below "/take/{door}/"."""

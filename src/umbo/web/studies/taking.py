"""The participant's page, and the three requests that drive it."""

from collections.abc import Callable

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, Field

from umbo.research.studies.projects import Use
from umbo.research.studies.sets import file_in_set
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import render
from umbo.web.studies import labelling, practising, reading
from umbo.web.studies.steps import Course, Reply, Seat, Step, TheSeat, seat_at, step_response

router = APIRouter(prefix="/take/{door}")

_COURSES: dict[Use, Course] = {"labelling": labelling.COURSE, "trial": reading.COURSE, "practice": practising.COURSE}
# A file's own time would tell the order of the import, which is that of the class folders.
_TIMELESS = {"etag": '"case"', "last-modified": "Thu, 01 Jan 1970 00:00:00 GMT"}


class Act(BaseModel):
    action: str = Field(max_length=200)


@router.get("/")
def page(seat: TheSeat) -> Response:
    return HTMLResponse(render("study/take.html", seat=seat))


@router.get("/step")
def step(clinic: TheClinic, door: str) -> Response:
    return _stepped(clinic, door, lambda course, seat: course.step(seat))


@router.post("/answer")
def answer(clinic: TheClinic, door: str, reply: Reply) -> Response:
    return _stepped(clinic, door, lambda course, seat: course.answer(seat, reply))


@router.post("/act")
def act(clinic: TheClinic, door: str, act: Act) -> Response:
    return _stepped(clinic, door, lambda course, seat: course.act(seat, act.action))


@router.get("/media/{name}")
def media(seat: TheSeat, name: str) -> Response:
    return FileResponse(file_in_set(seat.store, seat.project.set_id, name), headers=_TIMELESS)


def _stepped(clinic: Clinic, door: str, move: Callable[[Course, Seat], Step]) -> Response:
    seat = seat_at(clinic, door)
    return step_response(seat, move(_COURSES[seat.project.use], seat))

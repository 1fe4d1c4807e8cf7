"""Putting children on a screening day's list: from a file, which is first shown as it was understood, or by hand."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel, Json

from umbo.clinic.records import Person
from umbo.clinic.records.media_files import suffix_of
from umbo.clinic.records.patient import Line, as_line, now
from umbo.clinic.screening.birth_dates import DateOrder
from umbo.clinic.screening.class_list import Child, ClassList, months_old, read_class_list
from umbo.clinic.screening.days import Days
from umbo.clinic.screening.listing import differs, preview, put_on_list
from umbo.errors import UmboError
from umbo.language import gettext
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import go, page, parts

router = APIRouter(prefix="/screening/{day_id}")


class Choices(BaseModel):
    """The server keeps nothing of a preview, so the file comes again with these. Rows are named by their place."""

    order: DateOrder | None = None
    ticked: dict[str, bool] = {}
    answers: dict[str, str] = {}
    store: bool = False


class NewChild(Person, defer_build=False):  # FastAPI cannot wait for a body's schema
    group: Line = ""
    age: Line = ""
    answer: str | None = None


@router.get("/import")
def import_page(clinic: TheClinic, day_id: str) -> Response:
    return page(clinic, "screening/import.html", day=Days(clinic.store).get(day_id))


@router.post("/import")
def import_list(
    clinic: TheClinic, day_id: str, choices: Annotated[Json[Choices], Form()], file: UploadFile
) -> dict[str, str]:
    day, read = Days(clinic.store).get(day_id), _read(clinic, file, choices.order)
    taken = {row.place: row.child for row in read.rows if choices.ticked.get(row.place, not row.is_doubtful)}
    children = list(taken.values())
    if not choices.store or (read.ambiguous_date and choices.order not in read.date_choices):
        found = dict(zip(taken, preview(clinic.store, day, children), strict=True))
        return parts("screening/preview.html", read=read, matches=found, choices=choices, differs=differs)
    answers = {at: choices.answers[place] for at, place in enumerate(taken) if place in choices.answers}
    added = put_on_list(clinic.store, day, children, answers).added
    return go(f"/screening/{day.id}", _outcome(added, len(children) - added))


@router.post("/children")
def add_child(clinic: TheClinic, day_id: str, new: NewChild) -> dict[str, str]:
    day = Days(clinic.store).get(day_id)
    child = Child(new, new.group, age_months=months_old(new.age) if new.age else None)
    (match,) = preview(clinic.store, day, [child])
    if match.candidates and not new.answer:
        return parts("screening/question.html", match=match)
    listed = put_on_list(clinic.store, day, [child], {0: new.answer or ""})
    return go(f"/screening/{day.id}?child={listed.patient_ids[0]}", _outcome(listed.added, 1 - listed.added))


def _read(clinic: Clinic, file: UploadFile, order: DateOrder | None) -> ClassList:
    name = as_line(file.filename or "")
    with clinic.on_disk(file.file, suffix_of(name)) as path:
        try:
            return read_class_list(path, now().date(), order)
        except UmboError as error:
            raise UmboError(str(error).replace(path.name, name, 1)) from None


def _outcome(added: int, earlier: int) -> str:
    said = [gettext("Added to the list: %(count)d.", count=added)] if added or not earlier else []
    return " ".join(said + [gettext("On the list already: %(count)d.", count=earlier)] * bool(earlier))

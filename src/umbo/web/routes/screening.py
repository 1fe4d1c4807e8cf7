"""A screening day: the way down its list, its register and its slips."""

import hashlib
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from umbo.clinic.people import Deed
from umbo.clinic.records import NotFoundError
from umbo.clinic.records.patient import new_id, now
from umbo.clinic.screening.days import Day, Days
from umbo.clinic.screening.places import Place, places_of, register_of
from umbo.io.tables import write_table
from umbo.language import gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import download, go, page, parts, table_download

router = APIRouter(prefix="/screening")


class Absence(BaseModel):
    is_absent: bool


class Part(BaseModel):
    """Of the register. By default, all of it."""

    group: str = ""
    referrals: bool = False

    def has(self, place: Place) -> bool:
        is_referred = place.row.action is not None and place.row.action.is_referral
        return self.group in ("", place.row.group) and (is_referred or not self.referrals)


@router.get("")
def days(clinic: TheClinic) -> Response:
    new = Day(id=new_id(), name="", held_on=now().date())
    return page(clinic, "screening/days.html", days=Days(clinic.store).all(), new=new)


@router.post("")
def put_day(clinic: TheClinic, day: Day) -> dict[str, str]:
    Days(clinic.store).put(day)
    return go(f"/screening/{day.id}")


@router.post("/{day_id}/delete")
def delete_day(clinic: TheClinic, actor: TheActor, day_id: str) -> dict[str, str]:
    listed = [place.patient_id for place in places_of(clinic.store, Days(clinic.store).get(day_id))]
    with clinic.log.deleting(actor, listed):
        Days(clinic.store).delete(day_id)
    return go("/screening", gettext("The screening day is deleted."))


@router.get("/{day_id}")
def class_list(clinic: TheClinic, day_id: str) -> Response:
    return page(clinic, "screening/list.html", **_listed(clinic, day_id))


@router.get("/{day_id}/changes")
def changes(clinic: TheClinic, day_id: str, shown: str = "") -> dict[str, str]:
    """What another phone has done, if anything."""
    listed = _listed(clinic, day_id)
    return {"html": ""} if listed["digest"] == shown else parts("screening/children.html", **listed)


@router.post("/{day_id}/children/{patient_id}/start")
def start(clinic: TheClinic, day_id: str, patient_id: str) -> dict[str, str]:
    visit = Days(clinic.store).start(day_id, patient_id)
    return go(f"/visits/{visit.id}" if visit.saved_at else f"/visits/{visit.id}/examine")


@router.post("/{day_id}/children/{patient_id}/absence")
def mark_absent(clinic: TheClinic, day_id: str, patient_id: str, absence: Absence) -> dict[str, str]:
    Days(clinic.store).mark_absent(day_id, patient_id, absence.is_absent)
    return changes(clinic, day_id)


@router.get("/{day_id}/register")
def register(clinic: TheClinic, day_id: str, part: Annotated[Part, Query()]) -> Response:
    day = Days(clinic.store).get(day_id)
    places = places_of(clinic.store, day)
    groups = dict.fromkeys(place.row.group for place in places if place.row.group)
    found = register_of(place for place in places if part.group in ("", place.row.group))
    return page(clinic, "screening/register.html", day=day, register=found, groups=groups, part=part)


@router.get("/{day_id}/register.csv")
def spreadsheet(clinic: TheClinic, actor: TheActor, day_id: str, part: Annotated[Part, Query()]) -> Response:
    day = Days(clinic.store).get(day_id)
    places = list(filter(part.has, places_of(clinic.store, day)))
    found = register_of(places)
    clinic.log.add_for_each(Deed.EXPORTED, actor, (place.patient_id for place in places), "register.csv")
    name = f"{'referrals' if part.referrals else 'register'}-{day.held_on}.csv"
    return table_download(clinic, name, lambda path: write_table(path, *found.spreadsheet()))


@router.get("/{day_id}/slips.pdf")
def slips(clinic: TheClinic, actor: TheActor, day_id: str, part: Annotated[Part, Query()]) -> Response:
    """In the order of the list, as they are handed out."""
    from umbo.clinic.export.slip import slips_pdf

    day = Days(clinic.store).get(day_id)
    if not (seen := [place for place in places_of(clinic.store, day) if place.row.steps and part.has(place)]):
        raise NotFoundError(gettext("There are no slips to print yet."))
    visits = ((clinic.store.visits.get(place.row.key), place.row.group) for place in seen)
    content = slips_pdf(visits, clinic.store.settings().clinic_name)
    clinic.log.add_for_each(Deed.EXPORTED, actor, (place.patient_id for place in seen), "slip.pdf")
    return download(content, "application/pdf", f"slips-{day.held_on}.pdf", "inline")


def _listed(clinic: Clinic, day_id: str) -> dict[str, object]:
    day = Days(clinic.store).get(day_id)
    places = places_of(clinic.store, day)
    return {"day": day, "places": places, "register": register_of(places), "digest": _digest(places)}


def _digest(places: Sequence[Place]) -> str:
    shown = [(p.patient_id, p.is_begun, p.row.key, p.row.name, p.row.group, p.row.absent, p.row.action) for p in places]
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]

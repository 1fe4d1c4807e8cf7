"""Reading the log: the whole of it, or one patient's. No route changes it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from umbo.clinic.people import Deed, Role, Team
from umbo.clinic.people.log import Entry
from umbo.language import gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import page

router = APIRouter()

_PER_PAGE = 50

Offset = Annotated[int, Query(ge=0, le=10**9)]


@router.get("/log")
def whole_log(clinic: TheClinic, actor: TheActor, offset: Offset = 0) -> Response:
    return page(clinic, "people/log.html", patient=None, **logged(clinic, actor.team, None, offset=offset))


@router.get("/patients/{patient_id}/log")
def patient_log(clinic: TheClinic, actor: TheActor, patient_id: str, offset: Offset = 0) -> Response:
    patient = clinic.store.patients.get(patient_id)
    return page(clinic, "people/log.html", patient=patient, **logged(clinic, actor.team, patient.id, offset=offset))


def logged(
    clinic: Clinic, team: Team, patient_id: str | None, *, most: int = _PER_PAGE, offset: int = 0
) -> dict[str, object]:
    """What people/entries.html needs."""
    found = clinic.log.latest(patient_id, limit=most + 1, offset=offset)
    return {
        "log": [(entry, _detail(entry, team)) for entry in found[:most]],
        "log_url": f"/patients/{patient_id}/log" if patient_id else "/log",
        "newer": max(offset - most, 0) if offset else None,
        "older": offset + most if found[most:] else None,
    }


def _detail(entry: Entry, team: Team) -> str:
    account_id, _, role = entry.detail.partition(" ")
    match entry.deed:
        case Deed.ROLE_SET:
            return f"{team.get(account_id).name} · {Role(role).words if role else gettext('Removed')}"
        case Deed.PASSWORD_SET | Deed.WRONG_PASSWORD:
            return team.get(account_id).name
        case Deed.CAPTURED:
            return ""
    return entry.detail

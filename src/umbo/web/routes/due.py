"""Who is waiting, and what came of it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from umbo.clinic.records.follow_ups import FollowUp, Outcome
from umbo.clinic.records.patient import now
from umbo.core.protocol import Action
from umbo.language import gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page

router = APIRouter(prefix="/due")

_PER_PAGE = 30


class Change(BaseModel):
    back: str = Field("/due", pattern=r"^/\w[\w/?=&-]*$")
    """The page that listed the entry."""


class Closing(Change):
    outcome: Outcome | None = None
    by: str = ""
    note: str = ""


@router.get("")
def due(
    clinic: TheClinic,
    show: Literal["waiting", "closed"] | Action = "waiting",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    follow_ups = clinic.store.follow_ups
    if show == "closed":
        found = follow_ups.closed(limit=_PER_PAGE + 1, offset=offset)
    else:
        found = follow_ups.waiting(None if show == "waiting" else Action(show), limit=_PER_PAGE + 1, offset=offset)
    if not found and (offset or isinstance(show, Action)):  # its last entry has been closed
        return RedirectResponse(f"/due?show={show}" if offset else "/due")
    return page(
        clinic,
        "due.html",
        **listed(found[:_PER_PAGE]),
        counts=follow_ups.count(),
        show=show,
        offset=offset,
        previous=max(offset - _PER_PAGE, 0) if offset else None,
        following=offset + _PER_PAGE if found[_PER_PAGE:] else None,
    )


@router.post("/{follow_up_id}/close")
def close(clinic: TheClinic, actor: TheActor, follow_up_id: str, closing: Closing) -> dict[str, str]:
    by = actor.or_typed(closing.by)
    clinic.store.follow_ups.close(follow_up_id, closing.outcome, by=by.name, note=closing.note)
    clinic.log.add_follow_up(by, follow_up_id)
    return go(
        closing.back,
        gettext("The entry is closed. If that was a slip, reopen it on the patient's page or under Closed."),
    )


@router.post("/{follow_up_id}/reopen")
def reopen(clinic: TheClinic, actor: TheActor, follow_up_id: str, change: Change) -> dict[str, str]:
    is_open = clinic.store.follow_ups.reopen(follow_up_id)
    clinic.log.add_follow_up(actor, follow_up_id)
    if is_open:
        return go(change.back, gettext("The entry is open again."))
    return go(change.back, gettext("The entry is no longer due, because of a later visit or an amendment."))


def listed(follow_ups: list[FollowUp]) -> dict[str, object]:
    """What parts/follow_ups.html needs."""
    outcomes = [outcome for outcome in Outcome if outcome is not Outcome.LATER_VISIT]
    return {"follow_ups": follow_ups, "today": now().date(), "outcomes": outcomes}

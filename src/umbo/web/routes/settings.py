"""The clinic's settings, and pairing another device."""

from fastapi import APIRouter, Request, Response

from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page, parts
from umbo.web.serving import pairing_for

router = APIRouter(prefix="/settings")


@router.get("")
def settings(clinic: TheClinic) -> Response:
    store = clinic.store
    is_adapted = store.models.active() is not None
    return page(
        clinic,
        "settings.html",
        settings=store.settings(),
        lesson=clinic.lesson,
        given=clinic.given_model,
        is_adapted=is_adapted,
    )


@router.post("")
def change(clinic: TheClinic, changes: dict[str, str | bool]) -> dict[str, str]:
    clinic.store.change_settings(**changes)
    return go("/settings", "Settings saved.")


@router.post("/pairing")
def pairing(request: Request) -> dict[str, str]:
    return parts("parts/pairing.html", pairing=pairing_for(request))

"""Whatever goes wrong in a request becomes one sentence, in the reader's language."""

from http import HTTPStatus

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from umbo.clinic.people import NotAllowedError
from umbo.clinic.records import ConflictError, NotFoundError, StorageError
from umbo.errors import UmboError
from umbo.io.media.errors import MediaError, OwnFaultError
from umbo.language import N_, gettext
from umbo.vocabulary import title_of
from umbo.web.access import EVERYTHING
from umbo.web.rendering import render

ANSWERED = (UmboError, HTTPException, RequestValidationError, ValidationError, Exception)

_STATUSES = {
    NotAllowedError: HTTPStatus.FORBIDDEN,
    NotFoundError: HTTPStatus.NOT_FOUND,
    ConflictError: HTTPStatus.CONFLICT,
    StorageError: HTTPStatus.INSUFFICIENT_STORAGE,
    OwnFaultError: HTTPStatus.INTERNAL_SERVER_ERROR,
    MediaError: HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
}
# What a person types. Any other field goes by its identifier.
_FIELDS = {
    "name": N_("name"),
    "by": N_("name"),
    "examiner": N_("examiner"),
    "identifier": N_("patient number"),
    "birth_date": N_("birth date"),
    "age_months": N_("age"),
    "note": N_("note"),
    "reason": N_("reason"),
    "clinic_name": N_("clinic name"),
}
# By the start of Pydantic's type of error. A placeholder is a key of its context.
_FAULTS = {
    "missing": N_("It is missing"),
    "string_too_short": N_("It is missing"),
    "string_too_long": N_("It is longer than %(max_length)s characters"),
    "greater_than_equal": N_("The least is %(ge)g"),
    "less_than_equal": N_("The most is %(le)g"),
    "int_": N_("It is not a whole number"),
    "float_": N_("It is not a number"),
    "date_": N_("It is not a date"),
    "": N_("It is not a possible value"),
}


def answer_problem(request: HTTPConnection, error: Exception) -> Response:
    """On a page for someone who navigated, and in JSON for a script."""
    status, problem = _explained(error)
    if "text/html" in request.headers.get("accept", ""):
        is_of_clinic = request.scope.get("auth", EVERYTHING) == EVERYTHING
        return HTMLResponse(render("problem.html", problem=problem, waiting=0, is_of_clinic=is_of_clinic), status)
    return JSONResponse({"problem": problem}, status)


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case UmboError():
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
            return status, str(error)
        case HTTPException(status_code=HTTPStatus.NOT_FOUND | HTTPStatus.METHOD_NOT_ALLOWED):
            return error.status_code, gettext("There is no such page.")
        case HTTPException():  # Starlette could not parse the request, and says why in English
            return error.status_code, gettext("Umbo could not read what was sent (%(cause)s).", cause=error.detail)
        case RequestValidationError() | ValidationError():
            return 422, _refusal_of(error.errors()[0])
    return HTTPStatus.INTERNAL_SERVER_ERROR, gettext("Umbo met a fault of its own. Try again.")


def _refusal_of(error: ErrorDetails) -> str:
    if error["type"] == "value_error":  # one of Umbo's own sentences
        return error["msg"].removeprefix("Value error, ")
    field = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "entry")
    fault = next(fault for kind, fault in _FAULTS.items() if error["type"].startswith(kind))
    return gettext(
        "Check the %(field)s. %(fault)s.",
        field=gettext(_FIELDS[field]) if field in _FIELDS else title_of(field),
        fault=gettext(fault, **error.get("ctx", {})),
    )

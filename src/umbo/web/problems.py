"""Errors as a sentence: a page for someone who navigated, and JSON for a script."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from umbo.clinic.records import ConflictError, NotFoundError, StorageError
from umbo.errors import UmboError
from umbo.io.media.errors import MediaError, OwnFaultError
from umbo.web.access import EVERYTHING
from umbo.web.rendering import render

_STATUSES = {
    NotFoundError: HTTPStatus.NOT_FOUND,
    ConflictError: HTTPStatus.CONFLICT,
    StorageError: HTTPStatus.INSUFFICIENT_STORAGE,
    OwnFaultError: HTTPStatus.INTERNAL_SERVER_ERROR,
    MediaError: HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
}


def explain_problems(app: FastAPI) -> None:
    for kind in (UmboError, HTTPException, RequestValidationError, ValidationError, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    status, problem = _explained(error)
    if "text/html" in request.headers.get("accept", ""):
        is_owner = request.scope.get("auth", EVERYTHING) == EVERYTHING
        return HTMLResponse(render("problem.html", problem=problem, waiting=0, is_owner=is_owner), status)
    return JSONResponse({"problem": problem}, status)


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case UmboError():
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
            return status, str(error)
        case HTTPException(status_code=HTTPStatus.NOT_FOUND):
            return HTTPStatus.NOT_FOUND, "There is no such page."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() | ValidationError():
            first = error.errors()[0]
            if first["type"] == "value_error":
                return 422, first["msg"].removeprefix("Value error, ")
            field = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "entry")
            return 422, f"Check the {field.replace('_', ' ')}. {first['msg']}."
    return HTTPStatus.INTERNAL_SERVER_ERROR, "Umbo met a fault of its own. Try again."

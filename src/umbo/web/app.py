"""The examination room as an ASGI app. `umbo.web.serving` puts sign-in around it."""

import mimetypes
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from umbo.clinic.records import ConflictError, NotFoundError, StorageError
from umbo.core.model.model import Model
from umbo.errors import UmboError
from umbo.io.media.errors import MediaError, OwnFaultError
from umbo.language import gettext
from umbo.vocabulary import title_of
from umbo.web import studies
from umbo.web.access import EVERYTHING
from umbo.web.clinic import Clinic
from umbo.web.rendering import render
from umbo.web.routes import camera_folder, captures, exports, records, room, settings, voice
from umbo.web.studies.participant import grant_for

# Otherwise an environment variable is enough to export refused entries, which may name a patient.
_NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
# Windows takes these from its registry, where other programs change them. A browser then refuses the file.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".jpg": "image/jpeg",
    ".mp4": "video/mp4",
}
_STATUSES = {
    NotFoundError: HTTPStatus.NOT_FOUND,
    ConflictError: HTTPStatus.CONFLICT,
    StorageError: HTTPStatus.INSUFFICIENT_STORAGE,
    OwnFaultError: HTTPStatus.INTERNAL_SERVER_ERROR,
    MediaError: HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
}


def create_app(data: Path, model: Model | None = None) -> FastAPI:
    clinic = Clinic(data, model)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with ThreadPoolExecutor(1) as background:
            background.submit(clinic.warm_up)
            yield
        clinic.store.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan, telemetry=_NO_TELEMETRY)
    app.state.clinic = clinic
    app.state.lasting_links = partial(grant_for, clinic.store)
    for error in (UmboError, HTTPException, RequestValidationError, ValidationError, Exception):
        app.add_exception_handler(error, _answer_problem)
    for part in (studies, room, captures, camera_folder, records, exports, settings, voice):
        app.include_router(part.router)
    for suffix, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(packages=[("umbo.web", "static")]))
    return app


def _answer_problem(request: Request, error: Exception) -> Response:
    """A sentence: on a page for someone who navigated, and in JSON for a script."""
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
            return HTTPStatus.NOT_FOUND, gettext("There is no such page.")
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() | ValidationError():
            first = error.errors()[0]
            if first["type"] == "value_error":
                return 422, first["msg"].removeprefix("Value error, ")
            field = next((part for part in reversed(first["loc"]) if isinstance(part, str)), "entry")
            return 422, gettext("Check the %(field)s. %(fault)s.", field=title_of(field), fault=first["msg"])
    return HTTPStatus.INTERNAL_SERVER_ERROR, gettext("Umbo met a fault of its own. Try again.")

"""The examination room as an ASGI app. `umbo.web.serving` puts its gate around it."""

import mimetypes
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig

from umbo.core.model.model import Model
from umbo.web import language, studies
from umbo.web.acting import Acting
from umbo.web.clinic import Clinic
from umbo.web.problems import ANSWERED, answer_problem
from umbo.web.routes import (
    camera_folder,
    captures,
    class_lists,
    due,
    exports,
    log,
    people,
    protocol,
    received_cases,
    records,
    review,
    room,
    screening,
    settings,
    voice,
)
from umbo.web.studies.participant import grant_for

_ROUTED = (
    *(studies, room, captures, camera_folder, voice, screening, class_lists),
    *(records, review, received_cases, due, protocol, exports, settings, people, log, language),
)
# Otherwise an environment variable is enough to export refused entries, which may name a patient.
_NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
# Windows takes these from its registry, where other programs change them. A browser then refuses the file.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
    ".jpg": "image/jpeg",
    ".mp4": "video/mp4",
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
    app.state.devices = clinic.devices
    app.add_middleware(Acting, routed=app, clinic=clinic)
    for error in ANSWERED:
        app.add_exception_handler(error, answer_problem)
    for part in _ROUTED:
        app.include_router(part.router)
    for suffix, kind in _MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static/fonts", StaticFiles(packages=[("umbo.clinic.export", "fonts")]))
    app.mount("/static", StaticFiles(packages=[("umbo.web", "static")]))
    return app

"""Each browser has its own language: the one that was chosen in it, or else the one that it asks for."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Response
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from umbo.language import languages, speaking
from umbo.language.catalogue import ENGLISH, catalogue_of

_COOKIE = "umbo_language"
_LONGEST_KEPT_S = 400 * 24 * 3600  # by any browser
_ONLY_IN_ENGLISH = ("studies", "study")

router = APIRouter()


@router.post("/language")
def choose(code: Annotated[str, Body(embed=True, max_length=20)], response: Response) -> None:
    response.set_cookie(_COOKIE, catalogue_of(code).code, _LONGEST_KEPT_S, httponly=True)


@dataclass(frozen=True, slots=True)
class Speaking:
    """ASGI middleware. It goes around the gate and the app, so that refusals and faults are translated too."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with speaking(ENGLISH.code if scope["type"] == "lifespan" else _language_of(HTTPConnection(scope))):
            await self.app(scope, receive, send)


def _language_of(connection: HTTPConnection) -> str:
    if connection.scope["path"].lstrip("/").partition("/")[0] in _ONLY_IN_ENGLISH:
        return ENGLISH.code
    wanted = [connection.cookies.get(_COOKIE, ""), *_accepted(connection.headers.get("accept-language", ""))]
    return next((code for code in wanted if code in languages()), ENGLISH.code)


def _accepted(header: str) -> list[str]:
    """The codes in "de, fr-CA;q=0.8", best first."""
    weighted = []
    for choice in header.lower().split(","):
        tag, _, weight = choice.replace(" ", "").partition(";q=")
        with suppress(ValueError):
            weighted.append((float(weight or 1), tag.partition("-")[0]))
    return [code for weight, code in sorted(weighted, key=lambda pair: -pair[0]) if weight > 0]

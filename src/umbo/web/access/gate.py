"""The one check that every request and WebSocket passes."""

from collections.abc import Collection
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from umbo.web.access.grants import Grant
from umbo.web.access.invitations import Invitations
from umbo.web.access.refusals import Refusal, refuse
from umbo.web.access.sessions import Sessions
from umbo.web.access.visitors import Visitor, visitor_of

_SIGN_IN = "/sign-in"


def sign_in_link(origin: str, key: str) -> str:
    return f"{origin}{_SIGN_IN}?key={key}"


@dataclass(frozen=True, slots=True)
class Gate:
    app: ASGIApp
    origins: Collection[str]  # as a browser writes them; any other host is DNS rebinding
    invitations: Invitations
    sessions: Sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        match self._decide(connection):
            case Grant() as grant:
                await self.app({**scope, "auth": grant}, receive, send)
            case Refusal() as refusal:
                await refuse(connection, refusal)(scope, receive, send)
            case response:
                await response(scope, receive, send)

    def _decide(self, connection: HTTPConnection) -> Grant | Refusal | Response:
        headers, path = connection.headers, connection.scope["path"]
        visitor = visitor_of(connection.scope)
        origin = f"{'http' if visitor.local else 'https'}://{headers.get('host', '').lower()}"
        if origin not in self.origins:
            return Refusal.OTHER_HOST
        if headers.get("origin", origin) != origin:
            return Refusal.OTHER_SITE

        # Another port of this host is "same-site". A link from elsewhere may lead to the front door, and no further.
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        is_get = connection.scope.get("method") == "GET"
        if from_elsewhere and not (is_get and headers.get("sec-fetch-dest") == "document"):
            return Refusal.OTHER_SITE

        held = self.sessions.grants(connection.cookies, visitor)
        if path == _SIGN_IN and is_get:
            return self._sign_in(connection.query_params.get("key", ""), visitor, held)
        if not held:
            return Refusal.SIGNED_OUT
        if from_elsewhere and (connection.scope["query_string"] or all(path != grant.home for grant in held)):
            return Refusal.OTHER_SITE
        return next((grant for grant in held if grant.opens(path)), Refusal.NOT_GRANTED)

    def _sign_in(self, key: str, visitor: Visitor, held: list[Grant]) -> Response | Refusal:
        """Redirect, so that the key leaves the address bar."""
        if grant := self.invitations.redeem(key, visitor):
            return RedirectResponse(grant.home, 303, {"Set-Cookie": self.sessions.cookie(grant, visitor)})
        # On a shared browser, a dead link must not lead to another participant's page.
        return RedirectResponse(held[0].home, 303) if held and held[0].opens("/") else Refusal.STALE_LINK

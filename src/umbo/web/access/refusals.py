"""Answers that turn a request away and say how to get in."""

import base64
import hashlib
from enum import Enum

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response

from umbo.pages import templates_of

_WAY_IN = (
    "On the computer that runs Umbo, open the sign-in link that `umbo serve` printed in its terminal.",
    "On a phone or in another room, scan a new pairing code from that computer.",
    "In a study or a class, open the private link that you were sent, or ask for a new one.",
)


class Refusal(Enum):
    SIGNED_OUT = 401, "Sign in to continue"
    STALE_LINK = 401, "This link is wrong, used or out of date"
    OTHER_HOST = 403, "Umbo does not answer under this address"
    OTHER_SITE = 403, "Another site cannot use Umbo"
    NOT_GRANTED = 403, "Your link does not open this page"


def refuse(connection: HTTPConnection, refusal: Refusal) -> Response:
    """A page for a person, and JSON for a script. Neither repeats anything from the request."""
    status, title = refusal.value
    if "text/html" not in connection.headers.get("accept", ""):
        return JSONResponse({"detail": " ".join([f"{title}.", *_WAY_IN])}, status)
    page = templates_of("umbo.web.access").get_template("refusal.html").render(heading=title, advice=_WAY_IN)
    # Style sheets are behind the gate too, so this page carries its own.
    style = page.partition("<style>")[2].partition("</style>")[0]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; frame-ancestors 'none'"
    return HTMLResponse(page, status, {"Content-Security-Policy": policy})

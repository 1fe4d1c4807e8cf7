"""Put the listeners, the keys and the gate together."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from starlette.applications import Starlette

from umbo.web.access import EVERYTHING, Gate, Invitation, Invitations, SecurityHeaders, Sessions, sign_in_link
from umbo.web.serving.addresses import LOOPBACK, listen, origin_of
from umbo.web.serving.certificate import certificate_for
from umbo.web.serving.engine import running
from umbo.web.serving.keys import key_folder, session_secret
from umbo.web.serving.pairing import Network

_BROWSER_START_S = 120


@dataclass(frozen=True, slots=True)
class Server:
    port: int
    url: str
    link: str  # signs in any client on this machine, until the server stops
    invitations: Invitations
    network: Network | None
    stopped: threading.Event

    def browser_link(self) -> str:
        """A link that is fit for a command line, which other users can read: it works once, briefly, for the owner."""
        invitation = Invitation(EVERYTHING, _BROWSER_START_S, once=True, is_for=lambda visitor: visitor.may_be_owner)
        return sign_in_link(self.url, self.invitations.issue(invitation))


@contextmanager
def serving(app: Starlette, data: Path, *, port: int = 0, network: Sequence[str] = ()) -> Iterator[Server]:
    """Serve HTTP on loopback, and HTTPS on the same port of each address in `network`."""
    with ExitStack() as stack:
        plain = stack.enter_context(listen(LOOPBACK, port))
        port = plain.getsockname()[1]
        secure = [stack.enter_context(listen(address, port)) for address in network]
        url = origin_of("http", LOOPBACK, port)
        remote = [origin_of("https", address, port) for address in network]

        keys, invitations = key_folder(data), Invitations(lasting=getattr(app.state, "lasting_links", None))
        certificate = certificate_for(keys, network) if network else None
        app.state.network = Network(remote, certificate.fingerprint, invitations) if certificate else None
        origins = {url, origin_of("http", "localhost", port), *remote}
        guarded = SecurityHeaders(Gate(app, origins, invitations, Sessions(session_secret(keys))))

        stopped = stack.enter_context(running(guarded, plain, secure, certificate.context() if certificate else None))
        key = invitations.issue(Invitation(EVERYTHING, is_for=lambda visitor: visitor.local))
        yield Server(port, url, sign_in_link(url, key), invitations, app.state.network, stopped)

"""Uvicorn in a thread, behind the gate, with logs that hold no patient's data."""

import asyncio
import logging
import os
import socket
import ssl
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.types import ASGIApp

from umbo.clinic.people import Devices
from umbo.errors import UmboError
from umbo.web.access import EVERYTHING, Gate, Invitation, Invitations, SecurityHeaders, Sessions, sign_in_link
from umbo.web.language import Speaking
from umbo.web.serving.network import (
    LOOPBACK,
    LocalNetwork,
    certificate_for,
    key_folder,
    listen,
    origin_of,
    session_secret,
)

_GRACE_S = 5  # for a save that is under way
_TLS_GOODBYE_S = 1  # a sleeping phone never answers it
_BROWSER_START_S = 120


@dataclass(frozen=True, slots=True)
class Server:
    port: int
    url: str
    link: str  # signs in any client on this machine, until the server stops
    invitations: Invitations
    network: LocalNetwork | None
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
        app.state.network = LocalNetwork(remote, certificate.fingerprint, invitations) if certificate else None
        origins = {url, origin_of("http", "localhost", port), *remote}
        sessions = Sessions(session_secret(keys), getattr(app.state, "devices", None) or Devices(data))
        guarded = SecurityHeaders(Speaking(Gate(app, origins, invitations, sessions)))

        stopped = stack.enter_context(_running(guarded, plain, secure, certificate.context() if certificate else None))
        key = invitations.issue(Invitation(EVERYTHING, is_for=lambda visitor: visitor.local))
        yield Server(port, url, sign_in_link(url, key), invitations, app.state.network, stopped)


@contextmanager
def _running(
    app: ASGIApp, plain: socket.socket, secure: Sequence[socket.socket], tls: ssl.SSLContext | None
) -> Iterator[threading.Event]:
    """Gives an event that is set when the server stops. A `join` that Ctrl-C has broken into never waits again."""
    engine = _Engine(app, secure, tls)
    thread = threading.Thread(target=engine.run, args=([plain],), name="server", daemon=True)
    thread.start()
    try:
        engine.settled.wait()
        if not engine.started:
            raise UmboError("The server could not start. The log above shows where it failed.")
        yield engine.stopped
    finally:
        engine.should_exit = True
        thread.join()


class _Engine(uvicorn.Server):
    """Uvicorn gives all its sockets TLS or none. This adds those with TLS to the same app and the same shutdown."""

    def __init__(self, app: ASGIApp, secure: Sequence[socket.socket], tls: ssl.SSLContext | None) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            log_config=None,
            access_log=False,  # addresses hold keys and searches
            proxy_headers=False,  # or a local client could claim any address and scheme
            server_header=False,
            timeout_graceful_shutdown=_GRACE_S,
        )
        super().__init__(config)
        self._secure, self._tls = secure, tls
        self.settled, self.stopped = threading.Event(), threading.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        shared = {"config": self.config, "server_state": self.server_state, "app_state": self.lifespan.state}
        protocol = partial(self.config.http_protocol_class, **shared)
        loop = asyncio.get_running_loop()
        for each in self._secure:
            self.servers.append(
                await loop.create_server(protocol, sock=each, ssl=self._tls, ssl_shutdown_timeout=_TLS_GOODBYE_S)
            )
        self.settled.set()

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            with suppress(SystemExit):  # how Uvicorn reports that the app did not start
                super().run(sockets)
        finally:
            self.settled.set()
            self.stopped.set()


@contextmanager
def private_logs() -> Iterator[None]:
    """Send the whole process's logs, warnings and threads' errors through `PrivateFormatter` to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(PrivateFormatter())
    root = logging.getLogger()
    before = root.handlers, threading.excepthook
    root.handlers, threading.excepthook = [handler], _log_thread_error
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        root.handlers, threading.excepthook = before


class PrivateFormatter(logging.Formatter):
    """Leaves out every message, since any library may quote a name, a path, a query or a key in one."""

    def format(self, record: logging.LogRecord) -> str:
        place = f"{record.name} ({record.filename}, line {record.lineno})"
        heading = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} from {place}"
        error = record.exc_info[1] if record.exc_info else None
        return "\n".join([heading, *_describe(error, set())])


def _describe(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for earlier in (error.__cause__ or error.__context__, *members):
        yield from _describe(earlier, seen)
    yield from (frame.rstrip() for frame in traceback.format_tb(error.__traceback__))
    yield f"{type(error).__qualname__}: {_cause(error)}"


def _cause(error: BaseException) -> str:
    """Only wording that comes from a fixed list."""
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return os.strerror(error.errno)
    return getattr(error, "sqlite_errorname", "(message withheld: it may hold patient data)")


def _log_thread_error(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger("threading").error("A thread failed", exc_info=failure.exc_value)

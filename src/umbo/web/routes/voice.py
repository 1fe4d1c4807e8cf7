"""The WebSocket that takes 16 kHz, 16-bit mono PCM and answers with commands. It needs the `voice` extra."""

from contextlib import suppress
from importlib.util import find_spec

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool

from umbo.language import N_, gettext

_LONGEST_MESSAGE = 32_000  # bytes: one second
_NOT_INSTALLED = N_(
    'Voice commands are not installed. In Umbo\'s folder, run: pip install ".[voice]", and start Umbo again.'
)

router = APIRouter(prefix="/voice")


@router.websocket("/listen")
async def listen(socket: WebSocket) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        if find_spec("pocketsphinx") is None:
            await socket.send_json({"unavailable": gettext(_NOT_INSTALLED)})
            await socket.close()
        else:
            await _answer(socket)


async def _answer(socket: WebSocket) -> None:
    from umbo.web.voice import Listener

    listener = await run_in_threadpool(Listener)
    await socket.send_json({"listening": True})
    while (message := await socket.receive())["type"] == "websocket.receive":
        pcm = message.get("bytes")
        if pcm is None or len(pcm) > _LONGEST_MESSAGE:
            await socket.close(status.WS_1003_UNSUPPORTED_DATA, "Send binary PCM, at most one second a message.")
            return
        for command in await run_in_threadpool(listener.hear, pcm):
            await socket.send_json({"command": command})

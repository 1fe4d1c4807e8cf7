"""Live guidance. The browser sends one JPEG, waits for the answer, and only then takes the next frame."""

import time
from contextlib import suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool

from umbo.core.model.runtime import on_one_core
from umbo.core.pipeline.guidance import WORDS, Guide
from umbo.core.pipeline.selection import frame_at
from umbo.io.media.errors import MediaError, OwnFaultError
from umbo.language import gettext
from umbo.web.clinic import TheClinic

router = APIRouter()


@router.websocket("/room/guidance")
async def guide_live(socket: WebSocket, clinic: TheClinic) -> None:
    await socket.accept()
    began, time_s = time.perf_counter(), -1.0
    predictor = await run_in_threadpool(clinic.predictor)
    guide = Guide(predictor.detector, predictor.spec)
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            time_s = round(max(time.perf_counter() - began, time_s + 0.001), 3)  # a frame's time is also its name
            try:
                answer = await run_in_threadpool(_judge, guide, message.get("bytes") or b"", time_s)
            except OwnFaultError:
                raise
            except MediaError:
                await socket.close(status.WS_1003_UNSUPPORTED_DATA, "Send one JPEG a message.")
                return
            await socket.send_json(answer)


def _judge(guide: Guide, picture: bytes, time_s: float) -> dict[str, object]:
    with on_one_core():
        guidance = guide.add(frame_at(picture, time_s))
    headline, advice = map(gettext, WORDS[guidance.cue])
    return {
        "time_s": time_s,
        "cue": guidance.cue,
        "headline": headline,
        "advice": advice,
        "progress": guidance.progress,
        "has_enough": guidance.has_enough,
        "segments": [segment.model_dump() for segment in guidance.segments],
        "held_times_s": guidance.held_times_s,
    }

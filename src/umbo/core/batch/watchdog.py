"""End a worker process in which a decoder hangs. Nothing gentler can stop a thread that is stuck in C."""

import faulthandler
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from umbo.progress import Advance, Progress

TIMEOUT_S = 120
LONGEST_TIMEOUT_S = 86_400

_deadlines: dict[int, float] = {}
_lock = threading.Lock()


@contextmanager
def watched(timeout_s: float) -> Iterator[Progress]:
    """The process ends when this thread reports no progress for that long."""

    def put_off(_steps: int = 0) -> None:
        _set_deadline(time.monotonic() + timeout_s)

    @contextmanager
    def progress(_name: str, _total: int) -> Iterator[Advance]:
        put_off()
        yield put_off

    put_off()
    try:
        yield progress
    finally:
        _set_deadline(None)


def _set_deadline(deadline: float | None) -> None:
    with _lock:
        if deadline is None:
            del _deadlines[threading.get_ident()]
        else:
            _deadlines[threading.get_ident()] = deadline
        if _deadlines:
            # This timer needs no interpreter lock, which a hung decoder may hold.
            left_s = max(min(_deadlines.values()) - time.monotonic(), 0.001)
            faulthandler.dump_traceback_later(left_s, file=_nowhere(), exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()


@cache
def _nowhere() -> int:
    return os.open(os.devnull, os.O_WRONLY)

"""Long work in the background, and how far it has come."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from umbo.errors import UmboError
from umbo.progress import Advance, Progress


class Job:
    """One piece of work at a time. Its result or its problem stays until the next."""

    def __init__(self) -> None:
        self.result: Any = None
        self.problem: str | None = None
        self.step, self.done, self.total = "", 0, 0
        self._running = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def start(self, work: Callable[[Progress], object], first_step: str = "Starting") -> bool:
        """False when it is at work already."""
        if not self._running.acquire(blocking=False):
            return False
        self.forget()
        self.step, self.done, self.total = first_step, 0, 0
        threading.Thread(target=self._run, args=[work], daemon=True).start()
        return True

    def forget(self) -> None:
        self.result = self.problem = None

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            self.result = work(self._progress)
        except UmboError as error:
            self.problem = str(error)
        except Exception:
            self.problem = "It stopped on a fault in Umbo. Nothing was changed."
            raise
        finally:
            self._running.release()

    @contextmanager
    def _progress(self, step: str, total: int) -> Iterator[Advance]:
        self.step, self.done, self.total = step, 0, total

        def advance(count: int) -> None:
            self.done += count

        yield advance


class Jobs:
    """By key. A key's work returns the address of the page that shows its outcome."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def get(self, key: str) -> Job:
        return self._jobs.get(key) or Job()

    def start(self, key: str, work: Callable[[Progress], str]) -> None:
        if not self._jobs.setdefault(key, Job()).start(work):
            raise UmboError("Umbo is still at work on the last one. Wait until that has finished.")

"""Share `--minutes` among checking, the fits, their export and the report."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from umbo.errors import UmboError
from umbo.progress import Advance, Progress

_REPORT_S = 5.0
_SPARE_SHARE = 0.04
_PREPARATION_SHARE = 0.35
_MARGIN = 1.3
_WORTHWHILE_REPEAT_S = 60.0
_FORECAST_AFTER_S = 15.0


class Budget:
    """What exporting and reading take is guessed for the first fit, and measured for the later ones."""

    def __init__(self, minutes: float | None, started: float, closing_s: float) -> None:
        self._minutes, self._started = minutes, started
        self._end = started + minutes * 60 * (1 - _SPARE_SHARE) - _REPORT_S if minutes else math.inf
        self._closing_s, self.view_s = closing_s, 0.05
        self._last_fit_s = math.inf

    @property
    def left_s(self) -> float:
        return self._end - time.monotonic()

    @property
    def preparation_s(self) -> float:
        return _PREPARATION_SHARE * (self.left_s - 2 * self._closing_s)

    def checking(self, progress: Progress) -> Progress:
        """`progress` that ends the run as soon as it is plain that checking leaves no time to learn."""

        @contextmanager
        def watched(name: str, total: int) -> Iterator[Advance]:
            began, done = time.monotonic(), 0

            def advance_in_time(steps: int) -> None:
                nonlocal done
                advance(steps)
                done += steps
                took = time.monotonic() - began
                to_go = took / max(done, 1) * (total - done)
                if self.left_s - 2 * self._closing_s < (to_go if took > _FORECAST_AFTER_S else 0):
                    needed = math.ceil((time.monotonic() + to_go - self._started) / 60)
                    raise UmboError(
                        f"Checking the files takes up to {needed} min, which leaves no time to learn within "
                        f"--minutes {self._minutes:g}. Give more minutes. The files checked so far are kept."
                    )

            with progress(name, total) as advance:
                yield advance_in_time

        return watched

    def set_aside(self, seconds: float) -> None:
        self._end -= seconds

    def fits_affordable(self, views_each: int, *, are_repeats: bool) -> float:
        """Repeats are dropped before they get too short to learn anything. Other folds go only when they must."""
        least_s = 1.2 * self._after_s(views_each)
        return self.left_s / max(least_s, min(_WORTHWHILE_REPEAT_S, self._last_fit_s) * are_repeats)

    def deadline(self, fits_left: int, views_to_read: int) -> float:
        return time.monotonic() + self.left_s / fits_left - self._after_s(views_to_read)

    def note_fit(self, began: float, deadline: float) -> None:
        self._last_fit_s = time.monotonic() - began
        if (beyond := time.monotonic() - max(deadline, began)) > 0:
            self._closing_s = _MARGIN * max(beyond, self._closing_s / 3)

    def note_reading(self, began: float, views: int) -> None:
        self.view_s = _MARGIN * (time.monotonic() - began) / max(1, views)

    def forecast(self, fits_left: int) -> str:
        """Words for the time that the whole run has left, once that is known."""
        seconds = min(self.left_s, fits_left * self._last_fit_s)
        return f" (about {max(1, round(seconds / 60))} min left in all)" if math.isfinite(seconds) else ""

    def _after_s(self, views: int) -> float:
        return self._closing_s + self.view_s * views

"""Keep a bounded number of things from all over a clip whose length is not known."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

Thing = TypeVar("Thing")


class _Entry(NamedTuple, Generic[Thing]):
    time_s: float
    score: float
    thing: Thing


class Spread(Generic[Thing]):
    """The best of each slot of time, or the first of equals. Slots double as the clip goes on."""

    def __init__(self, most: int, shortest_slot_s: float) -> None:
        self._most, self._slot_s = most, shortest_slot_s
        self._slots: dict[int, _Entry[Thing]] = {}

    def offer(self, time_s: float, score: float, make: Callable[[], Thing]) -> None:
        """The thing is made only if it is kept."""
        self._place(time_s, score, make)
        while len(self._slots) > self._most:
            entries, self._slots = self._slots.values(), {}
            self._slot_s *= 2
            for entry in entries:
                self._place(entry.time_s, entry.score, lambda entry=entry: entry.thing)  # type: ignore[misc]

    @property
    def kept(self) -> list[Thing]:
        """In time order."""
        return [self._slots[slot].thing for slot in sorted(self._slots)]

    def _place(self, time_s: float, score: float, make: Callable[[], Thing]) -> None:
        slot = math.floor(time_s / self._slot_s)
        if slot not in self._slots or score > self._slots[slot].score:
            self._slots[slot] = _Entry(time_s, score, make())

"""One steady clock for a clip whose own restarts or jumps, as it does where recordings were joined."""

from bisect import bisect_right
from dataclasses import dataclass
from math import ceil
from typing import Any

import av

from umbo.media.thinning import DEFAULT_FRAME_S

_PAUSE_S = 2.0  # long enough to reach the other ear
_PAUSE_FRAMES = 4  # a time-lapse is not all pauses
_KEPT_PAUSE_S = 10.0  # a longer one is closed up, as players do
_REORDERED_FRAMES = 4  # how far from its place a frame is stored, as a rule
_LATE_PACKETS = 16  # and at most


@dataclass(slots=True)
class _Run:
    """Packets between two breaks, by the file's own stamps."""

    latest: int
    offset: int
    packets: int = 0


class Clock:
    """Restamps a track's packets so that time runs on, and remembers where it broke."""

    def __init__(self, stream: av.VideoStream) -> None:
        self.step_s = float(1 / stream.guessed_rate) if stream.guessed_rate else DEFAULT_FRAME_S
        self.packets = 0
        self._tick_s = float(stream.time_base or 1)
        self._is_reordered = stream.codec_context.has_b_frames
        self._first = 0
        self._runs: list[_Run] = []
        self._breaks: list[float] = []

    @property
    def length_s(self) -> float:
        """Of the packets so far."""
        if not self._runs:
            return self.packets * self.step_s
        return self.seconds(self._runs[-1].latest + self._runs[-1].offset - self._first) + self.step_s

    def seconds(self, ticks: int) -> float:
        return ticks * self._tick_s

    def breaks_before(self, stamp: int) -> int:
        return bisect_right(self._breaks, stamp)

    def restamp(self, packet: av.Packet[Any]) -> None:
        """For each packet, in the file's order."""
        self.packets += bool(packet.size)
        if (stamp := packet.pts) is None:
            return
        if not self._runs:
            self._first, self._runs = stamp, [_Run(stamp, 0)]
        run = self._run_of(stamp, packet.is_keyframe)
        run.latest, run.packets = max(run.latest, stamp), run.packets + 1
        packet.pts = stamp + run.offset

    def _run_of(self, stamp: int, is_keyframe: bool) -> _Run:
        run = self._runs[-1]
        gap_s = self.seconds(stamp - run.latest)
        pause_s = max(_PAUSE_S, _PAUSE_FRAMES * self.step_s)
        if -(_REORDERED_FRAMES * self.step_s if is_keyframe else pause_s) <= gap_s <= pause_s:
            return run
        may_be_late = not is_keyframe and len(self._runs) > 1 and run.packets <= _LATE_PACKETS
        if may_be_late and abs(self.seconds(stamp - self._runs[-2].latest)) <= pause_s:
            return self._runs[-2]
        # A break between keyframes needs room on both sides, for the frames that are stored after their turn.
        frames = 2 * _REORDERED_FRAMES if self._is_reordered and not is_keyframe else 1
        gap = stamp - run.latest if 0 < gap_s <= _KEPT_PAUSE_S else ceil(frames * self.step_s / self._tick_s)
        end = run.latest + run.offset
        self._breaks.append(end + gap / 2)
        self._runs.append(_Run(stamp, end + gap - stamp))
        return self._runs[-1]

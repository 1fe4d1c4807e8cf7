"""Tell the examiner, frame by frame, what would make the picture better. It never says deeper or closer."""

from collections import deque
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from umbo.arrays import Floats
from umbo.core.imaging.quality import Fault
from umbo.core.model.card import InputSpec
from umbo.core.model.detector import Detector
from umbo.core.pipeline.inputs import InputPool
from umbo.core.pipeline.keyframes import QUICK_SIDE, ScoredFrame
from umbo.core.pipeline.prediction import Obstacle
from umbo.core.pipeline.segments import Track
from umbo.core.pipeline.selection import Shortlist
from umbo.io.media import Frame
from umbo.language import N_

SAFE_USE = N_("Brace your hand against the head, and stop on pain or struggling.")

_LIVE_INTERVAL_S = 0.29  # half a file's, so that the detector's word is never stale
_THUMBNAIL = 28
_SHAKING = 0.9  # the mean change of a thumbnail in a second, as a share of its brightness
_COMPARED_S = 0.06  # over less, a camera's noise or a repeated frame would count as motion
_SETTLING_S = 0.5  # blur this soon after a shake is put down to the shake


class Cue(StrEnum):
    NO_EAR = "no_ear"
    DARK = "dark"
    GLARE = "glare"
    BLURRED = "blurred"
    HOLD_STILL = "hold_still"
    CHANGE_ANGLE = "change_angle"
    GOOD = "good"


WORDS = {
    Cue.NO_EAR: (N_("Looking for the ear"), SAFE_USE),
    Cue.DARK: (N_("Too dark"), N_("Turn the light up, and check that the tip is clear.")),
    Cue.GLARE: (N_("Glare"), N_("Turn the light down, or change the angle.")),
    Cue.BLURRED: (N_("Blurred"), N_("Adjust the focus, or wipe the lens.")),
    Cue.HOLD_STILL: (N_("Hold still"), N_("Brace your hand against the head.")),
    Cue.CHANGE_ANGLE: (N_("Change the angle"), N_("Little of the drum is in view. Stop on pain or struggling.")),
    Cue.GOOD: (N_("Good"), N_("Hold still.")),
}
"""A headline and a line of advice for each cue."""


@dataclass(frozen=True, slots=True)
class Guidance:
    cue: Cue
    progress: float
    """From 0 to 1, at which there are enough good frames."""
    segments: tuple[Shortlist, ...]
    """The frames to read if the examiner stops now."""
    held_times_s: tuple[float, ...]
    """Those that may yet be read. The camera's side can forget all others."""

    @property
    def has_enough(self) -> bool:
        return self.progress >= 1


class Guide:
    """One examination of one ear. Frames must come in time order, one at a time."""

    def __init__(self, detector: Detector, spec: InputSpec | None = None) -> None:
        self._track = Track(detector, InputPool(spec), _LIVE_INTERVAL_S)
        self._limits = detector.limits
        self._thumbnails: deque[tuple[float, Floats]] = deque()
        self._shaken_until_s = -1.0

    def add(self, frame: Frame) -> Guidance:
        scored = ScoredFrame.at(frame, QUICK_SIDE)
        self._track.add(scored)
        return Guidance(
            cue=self._cue(scored.quality.fault, self._is_shaking(scored)),
            progress=self._track.progress,
            segments=tuple(map(Shortlist.of, self._track.segments)),
            held_times_s=tuple(self._track.held_times_s),
        )

    def _cue(self, fault: Fault | None, is_shaking: bool) -> Cue:
        """Light and focus are judged in this very frame, and what it shows by the interval before."""
        if fault in (Fault.DARK, Fault.GLARE):
            return Cue(fault)
        latest = self._track.latest
        if latest is None or latest.obstacle is Obstacle.NOT_AN_EAR:
            return Cue.NO_EAR
        if fault:
            return Cue.HOLD_STILL if is_shaking else Cue.BLURRED
        if latest.keyframe is None:
            return Cue.HOLD_STILL
        return Cue.GOOD if latest.keyframe.is_informative(self._limits) else Cue.CHANGE_ANGLE

    def _is_shaking(self, scored: ScoredFrame) -> bool:
        small = cv2.resize(scored.view.pixels, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
        time_s, thumbnail, recent = scored.frame.time_s, small / max(1.0, float(small.mean())), self._thumbnails
        recent.append((time_s, thumbnail))
        while len(recent) > 1 and time_s - recent[1][0] >= _COMPARED_S:
            recent.popleft()
        then_s, earlier = recent[0]
        if time_s - then_s >= _COMPARED_S and np.abs(thumbnail - earlier).mean() > _SHAKING * (time_s - then_s):
            self._shaken_until_s = time_s + _SETTLING_S
        return time_s <= self._shaken_until_s

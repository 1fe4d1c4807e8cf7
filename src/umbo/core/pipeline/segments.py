"""What a photo or a clip yields: its good looks at an ear, or the reason why there are none."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from umbo.arrays import Floats
from umbo.core.imaging.crop import Region, coverage
from umbo.core.imaging.sampling import best_and_different
from umbo.core.model.card import FRAMES_READ, DetectorLimits, InputSpec
from umbo.core.model.detector import Detection, Detector
from umbo.core.pipeline.inputs import ModelInput
from umbo.core.pipeline.keyframes import Keyframe, ScoredFrame
from umbo.io.media import Frame

_SURELY_NO_EAR = -2.5  # as a logit
_FOUND_IN_A_PANEL = 0.7


class Obstacle(StrEnum):
    NOT_AN_EAR = "not_an_ear"
    DARK = "dark"
    GLARE = "glare"
    BLURRED = "blurred"
    TOO_BRIEF = "too_brief"
    REJECTED = "rejected"
    """By the model's own quality filter."""


@dataclass(frozen=True, slots=True)
class Segment:
    """The time from entering an ear to leaving it, and its chosen frames, best first."""

    keyframes: tuple[Keyframe, ...]
    start_s: float = 0.0
    end_s: float = 0.0
    pool: tuple[ModelInput, ...] = ()
    """More of a clip, in time order, when it was gathered for a model with a paper's sampler."""
    panel: int | None = None
    """Which of several ears in one picture it is, counted from 1 in rows from the top left."""

    def shots(self, spec: InputSpec) -> tuple[ModelInput, ...]:
        """What a model's sampler chooses from."""
        keyframes: Iterable[Keyframe] = self.keyframes
        if spec.needs_a_pool:
            if len(self.pool) >= len(self.keyframes):
                return self.pool
            keyframes = sorted(keyframes, key=lambda keyframe: keyframe.scored.frame.time_s)
        return tuple(ModelInput.of(keyframe.scored, spec, keyframe) for keyframe in keyframes)


@dataclass(frozen=True, slots=True)
class Selection:
    segments: tuple[Segment, ...]
    """In time order. Empty when there is an obstacle."""
    best: ScoredFrame
    obstacle: Obstacle | None = None
    segments_dropped: int = 0
    good_share: float = 1.0
    """Of a clip's frames: those in an ear and without a fault."""

    @classmethod
    def of(cls, segments: Sequence[Segment], dropped: int = 0, good_share: float = 1.0) -> "Selection":
        best = max((segment.keyframes[0] for segment in segments), key=lambda keyframe: keyframe.score)
        return cls(tuple(segments), best.scored, segments_dropped=dropped, good_share=good_share)

    @property
    def keyframes(self) -> list[Keyframe]:
        return [keyframe for segment in self.segments for keyframe in segment.keyframes]

    @property
    def clearest_first(self) -> list[Segment]:
        return sorted(self.segments, key=lambda segment: -segment.keyframes[0].score)


@dataclass(frozen=True, slots=True)
class FrameCheck:
    """One frame as a look at an ear, or what keeps it from being one."""

    obstacle: Obstacle | None
    is_outside: bool = False
    """Whether the camera has plainly left the ear. An unfamiliar picture alone does not show that."""
    keyframe: Keyframe | None = None


def choose(keyframes: Iterable[Keyframe], count: int = FRAMES_READ) -> tuple[Keyframe, ...]:
    pool = list(keyframes)
    embedding = np.stack([keyframe.detection.embedding for keyframe in pool])
    return tuple(pool[at] for at in best_and_different([keyframe.score for keyframe in pool], embedding, count))


def inspect(scored: ScoredFrame, detector: Detector) -> FrameCheck:
    fault = Obstacle(scored.quality.fault) if scored.quality.fault else None
    if fault in (Obstacle.DARK, Obstacle.GLARE):
        return FrameCheck(fault)
    detection = detector.detect(scored.view.pixels)
    is_outside = detection.signs.logit < 0 and not detection.is_ear
    if fault:
        # Blur makes any ear look unfamiliar, so only the trained check may overrule it.
        return FrameCheck(Obstacle.NOT_AN_EAR if detection.signs.logit < _SURELY_NO_EAR else fault, is_outside)
    return (
        FrameCheck(None, keyframe=Keyframe(scored, detection))
        if detection.is_ear
        else FrameCheck(Obstacle.NOT_AN_EAR, is_outside)
    )


def select_in_photo(frame: Frame, detector: Detector) -> Selection:
    def alone(scored: ScoredFrame) -> Selection:
        found = inspect(scored, detector)
        return Selection((Segment((found.keyframe,)),) if found.keyframe else (), scored, found.obstacle)

    whole = ScoredFrame.at(frame)
    return several_ears([alone(panel) for panel in whole.panels()], detector) or alone(whole)


def several_ears(panels: Sequence[Selection], detector: Detector) -> Selection | None:
    """A picture's panels, each kept apart. None unless at least two show an ear, however poorly."""

    def shows_an_ear(panel: Selection) -> bool:
        signs = (
            panel.clearest_first[0].keyframes[0].detection
            if panel.segments
            else detector.detect(panel.best.view.pixels)
        ).signs
        return signs.logit > 0 and signs.found >= _FOUND_IN_A_PANEL

    if len(ears := list(filter(shows_an_ear, panels))) < 2:
        return None
    segments = [replace(segment, panel=number) for number, ear in enumerate(ears, start=1) for segment in ear.segments]
    return (
        Selection.of(segments, sum(ear.segments_dropped + (not ear.segments) for ear in ears)) if segments else ears[0]
    )


def join(selections: Iterable[Selection]) -> Selection:
    """Several files that a person says are of one ear, as one stay. The panels of a picture still stay apart."""
    keyframes: dict[int | None, tuple[Keyframe, ...]] = {}
    failed: list[Selection] = []
    dropped = 0
    for selection in selections:
        for panel in dict.fromkeys(segment.panel for segment in selection.segments):
            more = [
                keyframe for segment in selection.segments if segment.panel == panel for keyframe in segment.keyframes
            ]
            keyframes[panel] = choose([*keyframes.get(panel, ()), *more], 2 * FRAMES_READ)
        if any(segment.panel for segment in selection.segments):
            dropped = max(dropped, selection.segments_dropped)
        if not selection.segments:
            failed = sorted([*failed, selection], key=lambda one: one.obstacle is Obstacle.NOT_AN_EAR)[:1]
    return (
        Selection.of([Segment(own, panel=panel) for panel, own in keyframes.items()], dropped)
        if keyframes
        else failed[0]
    )


FRAMES_PER_SECOND = 5
"""The rate at which a file's frames are worth judging."""
STRETCH_S = 1.99

_MOST_POOR = 0.7  # Shaikh et al. 2024 ask for a retake at this share of poor frames
_AWAY_S = 0.75  # this long in the dark or in the room, and the next ear may be the other one
_MOST_STAYS = 6
_A_PLUG = 0.25  # of the view, covered by wax
_LEAST_EMBEDDING = 0.3  # views of one ear, seconds apart, seldom fall under this, and most pairs of ears do
_MOST_GLIMPSES = 2


def shows_drum(detection: Detection, limits: DetectorLimits) -> bool:
    is_large_enough = coverage(detection.regions[Region.DRUM]) >= limits.least_coverage
    return detection.drum_seen >= limits.least_drum_seen and is_large_enough


def is_telling(keyframe: Keyframe, limits: DetectorLimits) -> bool:
    """Whether a look shows the drum, or the plug that hides it. Another angle would then add little."""
    return shows_drum(keyframe.detection, limits) or coverage(keyframe.detection.regions[Region.WAX]) >= _A_PLUG


def _is_unlike(keyframe: Keyframe, embeddings: Iterable[Floats]) -> bool:
    return all(keyframe.detection.embedding @ embedding < _LEAST_EMBEDDING for embedding in embeddings)


def _embeddings(segments: Iterable[Segment]) -> list[Floats]:
    return [keyframe.detection.embedding for segment in segments for keyframe in segment.keyframes]


@dataclass(slots=True)
class _OpenSegment:
    start_s: float
    end_s: float
    keyframes: list[Keyframe] = field(default_factory=list)
    has_good_stretch: bool = False
    telling_looks: int = 0
    last_telling: Keyframe | None = None

    def is_ended_by(self, keyframe: Keyframe) -> bool:
        """Whether a telling look is of another ear. The way there may have been a blur, or cut from the clip."""
        if self.last_telling is None:
            return False
        return _is_unlike(keyframe, (seen.detection.embedding for seen in (*self.keyframes, self.last_telling)))


class Segmenter:
    """Is told of each frame in time order. Its memory does not grow with the clip."""

    def __init__(self, limits: DetectorLimits) -> None:
        self.open: _OpenSegment | None = None
        self.dropped = 0
        self._limits = limits
        self._stretch: deque[tuple[float, bool]] = deque()
        self._spans_a_stretch = False
        self._away_s = 0.0
        self._closed: list[Segment] = []
        self._glimpses: list[Segment] = []

    @property
    def so_far(self) -> tuple[Segment, ...]:
        """With the present one, however brief."""
        segments = list(self._closed)
        if self.open and self.open.keyframes:
            segments.append(Segment(choose(self.open.keyframes), self.open.start_s, self.open.end_s))
        # A glimpse is too brief to be read alone. Beside an ear that it does not resemble, it must not be lost.
        others = [
            glimpse
            for glimpse in self._glimpses
            if segments and _is_unlike(glimpse.keyframes[0], _embeddings(segments))
        ]
        return tuple(
            sorted([*segments, *others][: max(len(segments), _MOST_STAYS)], key=lambda segment: segment.start_s)
        )

    @property
    def held(self) -> list[Keyframe]:
        return [
            keyframe
            for segment in (*self._closed, *self._glimpses, self.open)
            if segment
            for keyframe in segment.keyframes
        ]

    def close_if_another_ear(self, keyframe: Keyframe) -> None:
        if self.open and is_telling(keyframe, self._limits) and self.open.is_ended_by(keyframe):
            self.close()

    def record(self, time_s: float, *, is_good: bool, is_away: bool) -> None:
        if is_away and self._stretch:
            self._away_s += time_s - self._stretch[-1][0]
        if is_good:
            if self._away_s >= _AWAY_S:
                self.close()
            self._away_s = 0.0
            self.open = self.open or _OpenSegment(time_s, time_s)
            self.open.end_s = time_s
        self._stretch.append((time_s, is_good))
        while time_s - self._stretch[0][0] >= STRETCH_S:
            self._stretch.popleft()
            self._spans_a_stretch = True
        if self._spans_a_stretch or len(self._stretch) >= STRETCH_S * FRAMES_PER_SECOND:
            self._judge_stretch()

    def keep(self, keyframe: Keyframe) -> None:
        if (segment := self.open) is None:
            return
        if is_telling(keyframe, self._limits):
            segment.telling_looks += 1
            segment.last_telling = keyframe
        segment.keyframes.append(keyframe)
        if len(segment.keyframes) > 2 * FRAMES_READ:
            segment.keyframes = list(choose(segment.keyframes, 2 * FRAMES_READ))

    def close(self) -> None:
        if not self._spans_a_stretch:
            self._judge_stretch()
        segment, self.open = self.open, None
        if segment is None or not segment.keyframes:
            return
        if not segment.has_good_stretch:
            self._keep_glimpse(segment)
            return
        if len(self._closed) == _MOST_STAYS:
            self.dropped += 1
            return
        if self._closed:
            last = self._closed[-1]
            lighter = tuple(replace(keyframe, scored=keyframe.scored.lightened()) for keyframe in last.keyframes)
            self._closed[-1] = replace(last, keyframes=lighter)
        self._closed.append(Segment(choose(segment.keyframes), segment.start_s, segment.end_s))

    def start_recording(self) -> None:
        """Each of a file's recordings is judged as a clip of its own."""
        self.close()
        self._stretch.clear()
        self._spans_a_stretch = False

    def _keep_glimpse(self, segment: _OpenSegment) -> None:
        if (keyframe := segment.last_telling) and _is_unlike(keyframe, _embeddings([*self._closed, *self._glimpses])):
            glimpse = Segment((replace(keyframe, scored=keyframe.scored.lightened()),), segment.start_s, segment.end_s)
            self._glimpses = [*self._glimpses, glimpse][-_MOST_GLIMPSES:]

    def _judge_stretch(self) -> None:
        if segment := self.open:
            poor = sum(not (is_good and time_s >= segment.start_s) for time_s, is_good in self._stretch)
            segment.has_good_stretch |= poor / len(self._stretch) < _MOST_POOR

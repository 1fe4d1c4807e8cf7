"""Take a clip's or a camera's frames one at a time, and let the detector see the best of each moment."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Self, TypeVar

from umbo.core.imaging.field import Circle
from umbo.core.model.card import InputSpec
from umbo.core.model.detector import Detector
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.inputs import InputPool, ModelInput, sample
from umbo.core.pipeline.keyframes import QUICK_SIDE, ScoredFrame
from umbo.core.pipeline.segments import (
    FRAMES_PER_SECOND,
    STRETCH_S,
    FrameCheck,
    Obstacle,
    Segment,
    Segmenter,
    Selection,
    choose,
    inspect,
    join,
    select_in_photo,
    several_ears,
)
from umbo.io.media import Frame, Media, decode_picture
from umbo.values import Value

MOMENT_S = 0.59  # the network sees the best frame of each moment, and the rest share its verdict
_ENOUGH_S = 2.0  # of a telling view, in one stay


class Track:
    """Its memory does not grow with the clip. Frames must come in time order."""

    def __init__(
        self, detector: Detector, moment_s: float = MOMENT_S, on_good: Callable[[ScoredFrame], None] | None = None
    ) -> None:
        """`on_good` is shown each frame that has no fault and lies in an ear."""
        self.latest: FrameCheck | None = None
        """The detector's word on the last whole moment."""
        self._detector = detector
        self._moment_s = moment_s
        self._on_good = on_good
        self._recording = 0
        self._moment: list[tuple[float, Obstacle | None]] = []
        self._faultless: list[ScoredFrame] = []
        self._best_of_moment: ScoredFrame | None = None
        self._stays = Segmenter(detector.limits)
        self._verdicts: Counter[Obstacle | None] = Counter()
        self._examples: dict[Obstacle | None, ScoredFrame] = {}

    def add(self, scored: ScoredFrame) -> None:
        time_s = scored.frame.time_s
        if scored.frame.recording != self._recording:
            self._close_moment()
            self._stays.start_recording()
            self._recording = scored.frame.recording
        if self._moment and time_s - self._moment[0][0] >= self._moment_s:
            self._close_moment()
        fault = scored.quality.fault
        self._moment.append((time_s, Obstacle(fault) if fault else None))
        if self._on_good and not fault:
            self._faultless.append(scored)
        if self._best_of_moment is None or scored.quality.score > self._best_of_moment.quality.score:
            self._best_of_moment = scored

    @property
    def progress(self) -> float:
        """From 0 to 1, at which the present stay has enough good frames."""
        if (segment := self._stays.open) is None:
            return 0.0
        return min(segment.telling_looks * self._moment_s / _ENOUGH_S, 1.0 if segment.has_good_stretch else 0.9)

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self._stays.so_far

    @property
    def held_times_s(self) -> list[float]:
        """The frames that may yet be among the best looks."""
        scored_frames = (*(keyframe.scored for keyframe in self._stays.held), self._best_of_moment)
        return [scored.frame.time_s for scored in scored_frames if scored]

    def finish(self) -> Selection:
        """Call once, after at least one frame."""
        self._close_moment()
        self._stays.close()
        if segments := self.segments:
            return Selection.of(segments, self._stays.dropped, self._verdicts[None] / self._verdicts.total())
        obstacle = self._main_obstacle()
        example = self._examples.get(obstacle) or self._examples.get(None) or next(iter(self._examples.values()))
        return Selection((), example, obstacle)

    def _close_moment(self) -> None:
        if (best := self._best_of_moment) is None:
            return
        self.latest = found = inspect(best, self._detector)
        shared = found.obstacle
        if shared not in self._examples or best.quality.score > self._examples[shared].quality.score:
            self._examples[shared] = best
        if found.keyframe:
            self._stays.close_if_another_ear(found.keyframe)
        for time_s, fault in self._moment:
            obstacle = shared if shared is Obstacle.NOT_AN_EAR else fault
            self._verdicts[obstacle] += 1
            self._stays.record(time_s, is_good=obstacle is None, is_away=found.is_outside or obstacle is Obstacle.DARK)
            if found.keyframe and time_s == best.frame.time_s:
                self._stays.keep(found.keyframe)
        if self._on_good and shared is not Obstacle.NOT_AN_EAR:
            for scored in self._faultless:
                self._on_good(scored)
        self._moment, self._faultless, self._best_of_moment = [], [], None

    def _main_obstacle(self) -> Obstacle:
        """What to put right first. A clip that showed an ear at all is a retake."""
        counts = self._verdicts
        fault = max((Obstacle.BLURRED, Obstacle.DARK, Obstacle.GLARE), key=counts.__getitem__)
        if counts[Obstacle.NOT_AN_EAR] < counts[fault]:
            return fault
        return Obstacle.TOO_BRIEF if counts[None] > 0.1 * counts.total() else Obstacle.NOT_AN_EAR


Item = TypeVar("Item")


@contextmanager
def read_ahead(items: Iterator[Item], count: int) -> Iterator[Iterator[Item]]:
    """The same items and errors in the same order, drawn on another thread. None may not be an item.

    On leaving, that thread has ended, so whatever it read from may be closed.
    """
    thread = ThreadPoolExecutor(1)

    def drawn() -> Iterator[Item]:
        pending = deque(thread.submit(next, items, None) for _ in range(count))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, items, None))
            yield item

    try:
        yield drawn()
    finally:
        thread.shutdown(cancel_futures=True)


_MOST_PANELS = 9
_FRAMES_OF_A_PANEL = 3  # a shape that is gone sooner was a shadow
_GLANCES_AHEAD = 4  # a whole moment, so that decoding goes on while the detector looks at the last one


def frames_to_judge(clip: Media) -> Iterator[Frame]:
    """A clip shorter than a stretch gives as many frames as a stretch does, so that it does not hang on its first."""
    return clip.frames(FRAMES_PER_SECOND * max(1.0, STRETCH_S / (clip.duration_s or STRETCH_S)))


def select_in_clip(
    clip: Media,
    detector: Detector,
    spec: InputSpec | None = None,
    *,
    part: Callable[[Iterator[Frame]], Iterable[Frame]] = iter,
    on_frame: Callable[[ScoredFrame], None] | None = None,
) -> Selection:
    """`part` may trim or crop the frames, and must leave one. `on_frame` is shown each frame, good or not."""
    pool = InputPool(spec) if spec and spec.needs_a_pool else None
    accumulator = Track(detector, on_good=pool.offer if pool else None)
    panels = _Panels(detector)
    scored_frames = (ScoredFrame.at(frame, QUICK_SIDE) for frame in part(frames_to_judge(clip)))
    with read_ahead(((scored, scored.panels()) for scored in scored_frames), _GLANCES_AHEAD) as ready:
        for scored, own in ready:
            accumulator.add(scored)
            panels.add(own)
            if on_frame:
                on_frame(scored)
    selection = accumulator.finish()
    if split := panels.finish():
        return _with_other_times(split, selection)
    if pool is None:
        return selection
    edge_s = MOMENT_S if len(selection.segments) > 1 else 0  # one moment can hold frames of both ears
    segments = tuple(
        replace(segment, pool=pool.between(segment.start_s + edge_s, segment.end_s - edge_s))
        for segment in selection.segments
    )
    return replace(selection, segments=segments)


class _Panels:
    """Follows each picture of a split screen by its place in the frame."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._followed: dict[Circle, Track] = {}
        self._detections: Counter[Circle] = Counter()
        self._frames = 0

    def add(self, panels: list[ScoredFrame]) -> None:
        self._frames += 1
        for panel in panels:
            circle = panel.field.circle
            place = next((known for known in self._followed if known.is_near(circle)), circle)
            if place not in self._followed:
                if len(self._followed) == _MOST_PANELS:  # make room, at the cost of the least seen
                    del self._followed[min(self._followed, key=self._detections.__getitem__)]
                self._followed[place] = Track(self._detector)
            self._followed[place].add(panel)
            self._detections[place] += 1

    def finish(self) -> Selection | None:
        least = min(self._frames, _FRAMES_OF_A_PANEL)
        lasting = [one.finish() for place, one in self._followed.items() if self._detections[place] >= least]
        return several_ears(lasting, self._detector)


def _with_other_times(split: Selection, whole: Selection) -> Selection:
    """Before or after a split screen, the whole frame may show yet another ear."""
    others = [
        replace(segment, keyframes=keyframes)
        for segment in whole.segments
        if (keyframes := tuple(keyframe for keyframe in segment.keyframes if not keyframe.scored.panels()))
    ]
    dropped = split.segments_dropped + whole.segments_dropped + (not split.segments)
    return Selection.of([*others, *split.segments], dropped) if others else split


def shots_of(selection: Selection, spec: InputSpec, detector: Detector) -> list[ModelInput]:
    """The frames that a model with this spec reads, in time order. Training learns from these.

    They are of the clearest stay. A file that a reading would refuse gives its best frame.
    """
    if not selection.segments:
        return [ModelInput.of(selection.best, spec)]
    shots = sample(selection.clearest_first[0].shots(spec), spec, detector)
    return sorted(shots, key=lambda shot: shot.time_s)


class Shortlist(Value):
    """One stay in an ear, by the times of its frames that are worth reading."""

    start_s: float
    end_s: float
    times_s: tuple[float, ...]

    @classmethod
    def of(cls, segment: Segment) -> Self:
        times_s = tuple(keyframe.scored.frame.time_s for keyframe in segment.keyframes)
        return cls(start_s=segment.start_s, end_s=segment.end_s, times_s=times_s)


def frame_at(picture: bytes, time_s: float) -> Frame:
    frame = decode_picture(picture)
    frame.time_s = time_s
    return frame


def select_shortlists(
    shortlists: Sequence[Shortlist], pictures: Mapping[float, bytes], detector: Detector
) -> Selection:
    """`pictures` holds each frame's file under its time. Stays are never pooled, as they may be of different ears."""
    found = on_all_cores(lambda time_s: select_in_photo(frame_at(pictures[time_s], time_s), detector), pictures)
    photos = dict(zip(pictures, found, strict=True))
    joined = [join(photos[time_s] for time_s in shortlist.times_s) for shortlist in shortlists]
    segments = [
        Segment(choose(segment.keyframes), shortlist.start_s, shortlist.end_s, panel=segment.panel)
        for shortlist, selection in zip(shortlists, joined, strict=True)
        for segment in selection.segments
    ]
    return Selection.of(segments, sum(one.segments_dropped for one in joined)) if segments else join(joined)

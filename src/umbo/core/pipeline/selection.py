"""The one way from a photo, a clip, several files or the live camera to the frames that are worth reading."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

from umbo.core.imaging.field import Circle
from umbo.core.model.card import FRAMES_READ, InputSpec
from umbo.core.model.detector import Detector
from umbo.core.model.runtime import on_all_cores, on_one_core
from umbo.core.pipeline.inputs import InputPool, ModelInput, sample
from umbo.core.pipeline.keyframes import QUICK_SIDE, Keyframe, ScoredFrame, best_keyframes, check_frame
from umbo.core.pipeline.prediction import Obstacle
from umbo.core.pipeline.segments import FRAMES_PER_SECOND, STEADY_S, Segment, Selection, Track
from umbo.io.media import Frame, Media, decode_picture
from umbo.parallel import read_ahead
from umbo.progress import Progress, silently
from umbo.values import Value

_FRAMES_AHEAD = 4  # a whole interval, so that decoding goes on while the detector looks at the last one
_MOST_PANELS = 9
_FRAMES_OF_A_PANEL = 3  # a shape that is gone sooner was a shadow
_FOUND_IN_A_PANEL = 0.7


def select_frames(
    media: Media,
    detector: Detector,
    spec: InputSpec | None = None,
    *,
    on_frame: Callable[[ScoredFrame], None] = lambda scored: None,
    progress: Progress = silently,
) -> Selection:
    """For a model with that spec. `on_frame` is shown each scored frame of a clip, good or not."""
    if not media.is_clip:
        return _in_photo(next(media.frames()), detector)
    whole, split_screen, seconds_done = Track(detector, InputPool(spec)), _SplitScreen(detector), 0
    scored_frames = (ScoredFrame.at(frame, QUICK_SIDE) for frame in frames_to_score(media))
    with (
        on_one_core(),  # the decoder's threads use the others
        progress("Watching", int(media.duration_s or 0)) as advance,
        read_ahead(((scored, scored.panels()) for scored in scored_frames), _FRAMES_AHEAD) as ready,
    ):
        for scored, panels in ready:
            whole.add(scored)
            split_screen.add(panels)
            on_frame(scored)
            advance(int(scored.frame.time_s) - seconds_done)
            seconds_done = int(scored.frame.time_s)
        return replace(split_screen.finish(whole.finish()), duration_s=media.duration_s or None)


def frames_to_score(clip: Media) -> Iterator[Frame]:
    """A very short clip gives its frames at a higher rate, so that it does not hang on its first."""
    return clip.frames(FRAMES_PER_SECOND * max(1.0, STEADY_S / (clip.duration_s or STEADY_S)))


def inputs_of(selection: Selection, spec: InputSpec, detector: Detector) -> list[ModelInput]:
    """What a model reads of the clearest segment, in time order, or else the best frame. Training learns from these."""
    if not selection.segments:
        return [ModelInput.of(selection.best, spec)]
    clearest = selection.clearest_first[0]
    return sorted(sample(clearest.keyframes, clearest.pool, spec, detector), key=lambda frame: frame.time_s)


def join(selections: Iterable[Selection]) -> Selection:
    """Files that a person says are of one ear, as one segment. The panels of a picture are still kept apart."""
    keyframes: dict[int | None, tuple[Keyframe, ...]] = {}
    failed: list[Selection] = []
    dropped = 0
    for selection in selections:
        for panel, more in _by_panel([selection]).items():
            keyframes[panel] = best_keyframes([*keyframes.get(panel, ()), *more], 2 * FRAMES_READ)
            dropped = max(dropped, selection.segments_dropped if panel else 0)
        if not selection.segments:
            failed = sorted([*failed, selection], key=lambda one: one.obstacle is Obstacle.NOT_AN_EAR)[:1]
    segments = [Segment(own, panel=panel) for panel, own in keyframes.items()]
    return Selection.of(segments, dropped) if segments else failed[0]


def _by_panel(selections: Iterable[Selection]) -> dict[int | None, list[Keyframe]]:
    keyframes: dict[int | None, list[Keyframe]] = {}
    for selection in selections:
        for segment in selection.segments:
            keyframes.setdefault(segment.panel, []).extend(segment.keyframes)
    return keyframes


def _in_photo(frame: Frame, detector: Detector) -> Selection:
    def alone(scored: ScoredFrame) -> Selection:
        check = check_frame(scored, detector)
        return Selection((Segment((check.keyframe,)),) if check.keyframe else (), scored, check.obstacle)

    whole = ScoredFrame.at(frame)
    return _several_ears([alone(panel) for panel in whole.panels()], detector) or alone(whole)


def _several_ears(panels: Sequence[Selection], detector: Detector) -> Selection | None:
    """A picture's panels, each kept apart. None unless at least two show an ear, however poorly."""

    def shows_an_ear(panel: Selection) -> bool:
        seen = [keyframe.detection for keyframe in panel.keyframes] or [detector.detect(panel.best.view.pixels)]
        return any(one.signs.logit > 0 and one.signs.found >= _FOUND_IN_A_PANEL for one in seen)

    if len(ears := list(filter(shows_an_ear, panels))) < 2:
        return None
    segments = [replace(segment, panel=number) for number, ear in enumerate(ears, start=1) for segment in ear.segments]
    dropped = sum(ear.segments_dropped + (not ear.segments) for ear in ears)
    return Selection.of(segments, dropped) if segments else ears[0]


class _SplitScreen:
    """Follows each picture of a clip that shows several, by its place in the frame."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._tracks: dict[Circle, Track] = {}
        self._counts: Counter[Circle] = Counter()
        self._frames = 0

    def add(self, panels: list[ScoredFrame]) -> None:
        self._frames += 1
        for panel in panels:
            place = next((known for known in self._tracks if known.is_near(panel.field.circle)), panel.field.circle)
            if place not in self._tracks:
                if len(self._tracks) == _MOST_PANELS:
                    rarest = min(self._tracks, key=self._counts.__getitem__)
                    del self._tracks[rarest], self._counts[rarest]
                self._tracks[place] = Track(self._detector, InputPool(None))
            self._tracks[place].add(panel)
            self._counts[place] += 1

    def finish(self, whole: Selection) -> Selection:
        least = min(self._frames, _FRAMES_OF_A_PANEL)
        lasting = [track.finish() for place, track in self._tracks.items() if self._counts[place] >= least]
        if (split := _several_ears(lasting, self._detector)) is None:
            return whole
        # Before or after the split screen, the whole frame may show yet another ear.
        others = [
            replace(segment, keyframes=keyframes, pool=())
            for segment in whole.segments
            if (keyframes := tuple(keyframe for keyframe in segment.keyframes if not keyframe.scored.panels()))
        ]
        dropped = split.segments_dropped + whole.segments_dropped + (not split.segments)
        return Selection.of([*others, *split.segments], dropped) if others else split


class Shortlist(Value):
    """A live segment, by the times of its frames that may be read. A capture sends only those, and needs no state."""

    start_s: float
    end_s: float
    times_s: tuple[float, ...]

    @classmethod
    def of(cls, segment: Segment) -> Self:
        times_s = [*(one.scored.frame.time_s for one in segment.keyframes), *(one.time_s for one in segment.pool)]
        return cls(start_s=segment.start_s, end_s=segment.end_s, times_s=tuple(dict.fromkeys(times_s)))


def frame_at(picture: bytes, time_s: float) -> Frame:
    frame = decode_picture(picture)
    frame.time_s = time_s
    return frame


def select_shortlists(
    shortlists: Sequence[Shortlist], pictures: Mapping[float, bytes], detector: Detector, spec: InputSpec | None = None
) -> Selection:
    """`pictures` holds each frame's file under its time."""
    found = on_all_cores(lambda time_s: _in_photo(frame_at(pictures[time_s], time_s), detector), pictures)
    photos = dict(zip(pictures, found, strict=True))
    segments = [
        Segment(best_keyframes(own), shortlist.start_s, shortlist.end_s, InputPool.of(own, spec), panel)
        for shortlist in shortlists
        for panel, own in _by_panel(photos[time_s] for time_s in shortlist.times_s).items()
    ]
    dropped = max(photo.segments_dropped for photo in photos.values())
    return Selection.of(segments, dropped) if segments else join(photos.values())

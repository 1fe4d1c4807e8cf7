"""From a file to its gathering, and to the frames that a model would read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from umbo.media import Frame, Media
from umbo.model.card import Intake
from umbo.model.scout import Scout
from umbo.reading.accumulator import MOMENT_S, Accumulator
from umbo.reading.gathering import Gathering, several_ears
from umbo.reading.glance import QUICK_SIDE, Glance
from umbo.reading.read_ahead import read_ahead
from umbo.reading.shots import Pool, Shot, sample
from umbo.reading.stays import FRAMES_PER_SECOND, STRETCH_S
from umbo.view.field import Circle

_MOST_PANELS = 9
_FRAMES_OF_A_PANEL = 3  # a shape that is gone sooner was a shadow
_GLANCES_AHEAD = 4  # a whole moment, so that decoding goes on while the scout looks at the last one


def frames_to_judge(clip: Media) -> Iterator[Frame]:
    """A clip shorter than a stretch gives as many frames as a stretch does, so that it does not hang on its first."""
    return clip.frames(FRAMES_PER_SECOND * max(1.0, STRETCH_S / (clip.duration_s or STRETCH_S)))


def gather_clip(
    clip: Media,
    scout: Scout,
    intake: Intake | None = None,
    *,
    part: Callable[[Iterator[Frame]], Iterable[Frame]] = iter,
    on_glance: Callable[[Glance], None] | None = None,
) -> Gathering:
    """`part` may trim or crop the frames, and must leave one. `on_glance` is shown each frame, good or not."""
    pool = Pool(intake) if intake and intake.needs_a_pool else None
    accumulator = Accumulator(scout, on_good=pool.offer if pool else None)
    panels = _Panels(scout)
    glances = (Glance.at(frame, QUICK_SIDE) for frame in part(frames_to_judge(clip)))
    with read_ahead(((glance, glance.panels()) for glance in glances), _GLANCES_AHEAD) as ready:
        for glance, own in ready:
            accumulator.add(glance)
            panels.add(own)
            if on_glance:
                on_glance(glance)
    gathering = accumulator.finish()
    if split := panels.finish():
        return _with_other_times(split, gathering)
    if pool is None:
        return gathering
    edge_s = MOMENT_S if len(gathering.stays) > 1 else 0  # one moment can hold frames of both ears
    stays = tuple(
        replace(stay, pool=pool.between(stay.start_s + edge_s, stay.end_s - edge_s)) for stay in gathering.stays
    )
    return replace(gathering, stays=stays)


class _Panels:
    """Follows each picture of a split screen by its place in the frame."""

    def __init__(self, scout: Scout) -> None:
        self._scout = scout
        self._followed: dict[Circle, Accumulator] = {}
        self._sightings: Counter[Circle] = Counter()
        self._frames = 0

    def add(self, panels: list[Glance]) -> None:
        self._frames += 1
        for panel in panels:
            circle = panel.field.circle
            place = next((known for known in self._followed if known.is_near(circle)), circle)
            if place not in self._followed:
                if len(self._followed) == _MOST_PANELS:  # make room, at the cost of the least seen
                    del self._followed[min(self._followed, key=self._sightings.__getitem__)]
                self._followed[place] = Accumulator(self._scout)
            self._followed[place].add(panel)
            self._sightings[place] += 1

    def finish(self) -> Gathering | None:
        least = min(self._frames, _FRAMES_OF_A_PANEL)
        lasting = [one.finish() for place, one in self._followed.items() if self._sightings[place] >= least]
        return several_ears(lasting, self._scout)


def _with_other_times(split: Gathering, whole: Gathering) -> Gathering:
    """Before or after a split screen, the whole frame may show yet another ear."""
    others = [
        replace(stay, looks=looks)
        for stay in whole.stays
        if (looks := tuple(look for look in stay.looks if not look.glance.panels()))
    ]
    dropped = split.stays_dropped + whole.stays_dropped + (not split.stays)
    return Gathering.of([*others, *split.stays], dropped) if others else split


def shots_of(gathering: Gathering, intake: Intake, scout: Scout) -> list[Shot]:
    """The frames that a model with this intake reads, in time order. Training learns from these.

    They are of the clearest stay. A file that a reading would refuse gives its best frame.
    """
    if not gathering.stays:
        return [Shot.of(gathering.best, intake)]
    shots = sample(gathering.clearest_first[0].shots(intake), intake, scout)
    return sorted(shots, key=lambda shot: shot.time_s)

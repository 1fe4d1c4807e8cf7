"""From a file to its gathering, and to the frames that a model would read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from umbo.media import Frame, Media
from umbo.model.card import Intake
from umbo.model.scout import Scout
from umbo.reading.accumulator import MOMENT_S, Accumulator
from umbo.reading.gathering import Gathering
from umbo.reading.glance import QUICK_SIDE, Glance
from umbo.reading.read_ahead import read_ahead
from umbo.reading.shots import Pool, Shot, sample
from umbo.reading.stays import FRAMES_PER_SECOND, STRETCH_S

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
    with read_ahead((Glance.at(frame, QUICK_SIDE) for frame in part(frames_to_judge(clip))), _GLANCES_AHEAD) as glances:
        for glance in glances:
            accumulator.add(glance)
            if on_glance:
                on_glance(glance)
    gathering = accumulator.finish()
    if pool is None:
        return gathering
    edge_s = MOMENT_S if len(gathering.stays) > 1 else 0  # one moment can hold frames of both ears
    stays = tuple(
        replace(stay, pool=pool.between(stay.start_s + edge_s, stay.end_s - edge_s)) for stay in gathering.stays
    )
    return replace(gathering, stays=stays)


def shots_of(gathering: Gathering, intake: Intake, scout: Scout) -> list[Shot]:
    """The frames that a model with this intake reads, in time order. Training learns from these.

    They are of the clearest stay. A file that a reading would refuse gives its best frame.
    """
    if not gathering.stays:
        return [Shot.of(gathering.best, intake)]
    shots = sample(gathering.clearest_first[0].shots(intake), intake, scout)
    return sorted(shots, key=lambda shot: shot.time_s)

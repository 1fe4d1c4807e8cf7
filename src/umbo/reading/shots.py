"""The frames that a model reads: cut as its card says, and chosen by its sampler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from umbo.arrays import Floats
from umbo.model.card import FRAMES_READ, MOST_FRAMES, Intake
from umbo.model.scout import Scout, Sighting
from umbo.reading.glance import Glance, Look
from umbo.view import measures, sampling
from umbo.view.crop import View
from umbo.view.regions import Region, coverage
from umbo.view.sampling import Sampler
from umbo.view.spread import Spread

_SHORTEST_SLOT_S = 0.01
_MEASURES: dict[Sampler, measures.Measure] = {
    Sampler.LAPLACIAN: measures.laplacian_variance,
    Sampler.SHARPEST: measures.gradient_strength,
    Sampler.LEAST_BLURRED: measures.lack_of_blur,
    Sampler.MOST_CONTRAST: measures.contrast,
}


@dataclass(frozen=True, slots=True)
class Shot:
    """One frame, without its hold on the decoder's picture."""

    time_s: float
    view: View
    """What the model's encoder takes."""
    standard: View
    """What the scout takes, and what frame scores are defined on."""
    focus: float
    look: Look | None = field(default=None, repr=False)
    """If it is one of a stay's best looks."""
    sighted: Sighting | None = field(default=None, repr=False)

    @classmethod
    def of(cls, glance: Glance, intake: Intake, look: Look | None = None) -> Self:
        return cls(
            glance.frame.time_s,
            glance.cut(intake),
            glance.view,
            glance.quality.focus,
            look,
            look.sighting if look else None,
        )

    def sighting(self, scout: Scout) -> Sighting:
        return self.sighted or scout.sight(self.standard.pixels)


class Pool:
    """What a paper's sampler chooses from: good frames from all over a clip. Its memory does not grow."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._spread: Spread[Shot] = Spread(MOST_FRAMES, _SHORTEST_SLOT_S)

    def offer(self, glance: Glance) -> None:
        measure = _MEASURES.get(self._intake.sampler)
        score = measures.measured(glance.view, measure) if measure else 0.0
        self._spread.offer(glance.frame.time_s, score, partial(Shot.of, glance, self._intake))

    def between(self, start_s: float, end_s: float) -> tuple[Shot, ...]:
        return tuple(shot for shot in self._spread.kept if start_s <= shot.time_s <= end_s)


def sample(shots: Sequence[Shot], intake: Intake, scout: Scout) -> list[Shot]:
    """Those that the sampler takes, in the order in which they came."""
    if not intake.needs_a_pool:  # gathering has chosen and ranked them, and takes more of several files than of one
        return list(shots if intake.frames >= FRAMES_READ else shots[: intake.frames])
    pool = list(shots)

    def sighting(at: int) -> Sighting:
        pool[at] = replace(pool[at], sighted=(seen := pool[at].sighting(scout)))
        return seen

    # A pooled frame has only shared its neighbour's ear check, and a glimpse of the room is sharp and different.
    while True:
        chosen = sorted(_chosen(pool, intake, sighting))
        strays = {at for at in chosen if not sighting(at).is_ear}
        if len(strays) in (0, len(pool)):
            return [pool[at] for at in chosen]
        pool = [shot for at, shot in enumerate(pool) if at not in strays]


def _chosen(shots: Sequence[Shot], intake: Intake, sighting: Callable[[int], Sighting]) -> Sequence[int]:
    sampler, count = intake.sampler, intake.frames
    if sampler is Sampler.EQUAL_WIDTH:
        return sampling.equal_width(len(shots), count)
    if measure := _MEASURES.get(sampler):
        scores = [measures.measured(shot.standard, measure) for shot in shots]
        return (sampling.in_focus if sampler is Sampler.LAPLACIAN else sampling.highest)(scores, count)
    seen = map(sighting, range(len(shots)))
    if sampler is Sampler.MOST_DIVERSE:
        return sampling.most_diverse(np.stack([one.likeness for one in seen]), count)
    lu_scores: Floats = np.array(
        [(shot.focus, one.drum_seen, coverage(one.regions[Region.DRUM])) for shot, one in zip(shots, seen, strict=True)]
    )
    return sampling.best_of_three_clusters(lu_scores, count)

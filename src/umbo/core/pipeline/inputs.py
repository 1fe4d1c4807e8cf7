"""The frames that a model reads: cut as its card says, and chosen by its sampler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from umbo.arrays import Floats
from umbo.core.imaging import sampling
from umbo.core.imaging.crop import Region, View, coverage
from umbo.core.imaging.quality import Measure, contrast, gradient_strength, lack_of_blur, laplacian_variance, measured
from umbo.core.imaging.sampling import Sampler, Spread
from umbo.core.model.card import FRAMES_READ, MOST_FRAMES, InputSpec
from umbo.core.model.detector import Detection, Detector
from umbo.core.pipeline.keyframes import Keyframe, ScoredFrame

_SHORTEST_SLOT_S = 0.01
_MEASURES: dict[Sampler, Measure] = {
    Sampler.LAPLACIAN: laplacian_variance,
    Sampler.SHARPEST: gradient_strength,
    Sampler.LEAST_BLURRED: lack_of_blur,
    Sampler.MOST_CONTRAST: contrast,
}


@dataclass(frozen=True, slots=True)
class ModelInput:
    """One frame, without its hold on the decoder's picture."""

    time_s: float
    view: View
    """What the model's encoder takes."""
    standard: View
    """What the detector takes, and what frame scores are defined on."""
    focus: float
    keyframe: Keyframe | None = field(default=None, repr=False)
    """If it is one of a stay's best looks."""
    detected: Detection | None = field(default=None, repr=False)

    @classmethod
    def of(cls, scored: ScoredFrame, spec: InputSpec, keyframe: Keyframe | None = None) -> Self:
        return cls(
            scored.frame.time_s,
            scored.cut(spec),
            scored.view,
            scored.quality.focus,
            keyframe,
            keyframe.detection if keyframe else None,
        )

    def detection(self, detector: Detector) -> Detection:
        return self.detected or detector.detect(self.standard.pixels)


class InputPool:
    """What a paper's sampler chooses from: good frames from all over a clip. Its memory does not grow."""

    def __init__(self, spec: InputSpec) -> None:
        self._spec = spec
        self._spread: Spread[ModelInput] = Spread(MOST_FRAMES, _SHORTEST_SLOT_S)

    def offer(self, scored: ScoredFrame) -> None:
        measure = _MEASURES.get(self._spec.sampler)
        score = measured(scored.view, measure) if measure else 0.0
        self._spread.offer(scored.frame.time_s, score, partial(ModelInput.of, scored, self._spec))

    def between(self, start_s: float, end_s: float) -> tuple[ModelInput, ...]:
        return tuple(shot for shot in self._spread.kept if start_s <= shot.time_s <= end_s)


def sample(shots: Sequence[ModelInput], spec: InputSpec, detector: Detector) -> list[ModelInput]:
    """Those that the sampler takes, in the order in which they came."""
    if not spec.needs_a_pool:  # selection has chosen and ranked them, and takes more of several files than of one
        return list(shots if spec.frames >= FRAMES_READ else shots[: spec.frames])
    pool = list(shots)

    def detection(at: int) -> Detection:
        pool[at] = replace(pool[at], detected=(seen := pool[at].detection(detector)))
        return seen

    # A pooled frame has only shared its neighbour's ear check, and a glimpse of the room is sharp and different.
    while True:
        chosen = sorted(_chosen(pool, spec, detection))
        strays = {at for at in chosen if not detection(at).is_ear}
        if len(strays) in (0, len(pool)):
            return [pool[at] for at in chosen]
        pool = [shot for at, shot in enumerate(pool) if at not in strays]


def _chosen(shots: Sequence[ModelInput], spec: InputSpec, detection: Callable[[int], Detection]) -> Sequence[int]:
    sampler, count = spec.sampler, spec.frames
    if sampler is Sampler.EQUAL_WIDTH:
        return sampling.equal_width(len(shots), count)
    if measure := _MEASURES.get(sampler):
        scores = [measured(shot.standard, measure) for shot in shots]
        return (sampling.in_focus if sampler is Sampler.LAPLACIAN else sampling.highest)(scores, count)
    seen = map(detection, range(len(shots)))
    if sampler is Sampler.MOST_DIVERSE:
        return sampling.most_diverse(np.stack([one.embedding for one in seen]), count)
    lu_scores: Floats = np.array(
        [(shot.focus, one.drum_seen, coverage(one.regions[Region.DRUM])) for shot, one in zip(shots, seen, strict=True)]
    )
    return sampling.best_of_three_clusters(lu_scores, count)

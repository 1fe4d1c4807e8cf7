"""The frames that a model reads: cut as its card says, and chosen by its sampler.

Umbo's own sampler reads a segment's keyframes. The papers' choose from a pool of many more. Only this module knows.
"""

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
    """If it is one."""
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
    """Good frames from all over a clip, if the model's sampler needs them. Its memory does not grow."""

    def __init__(self, spec: InputSpec | None) -> None:
        self._spec = spec if spec and _needs_a_pool(spec) else None
        self._offered: list[ScoredFrame] = []
        self._spread: Spread[ModelInput] = Spread(MOST_FRAMES, _SHORTEST_SLOT_S)

    @staticmethod
    def of(keyframes: Sequence[Keyframe], spec: InputSpec | None) -> tuple[ModelInput, ...]:
        """A pool of frames that the detector has all seen."""
        in_time_order = sorted(keyframes, key=lambda keyframe: keyframe.scored.frame.time_s)
        return tuple(ModelInput.of(one.scored, spec, one) for one in in_time_order if spec and _needs_a_pool(spec))

    def offer(self, scored: ScoredFrame) -> None:
        """It waits until `settle` says whether it was in an ear."""
        if self._spec:
            self._offered.append(scored)

    def settle(self, *, is_ear: bool) -> None:
        offered, self._offered = self._offered, []
        if self._spec and is_ear:
            measure = _MEASURES.get(self._spec.sampler)
            for scored in offered:
                score = measured(scored.view, measure) if measure else 0.0
                self._spread.offer(scored.frame.time_s, score, partial(ModelInput.of, scored, self._spec))

    @property
    def held_times_s(self) -> list[float]:
        return [*(scored.frame.time_s for scored in self._offered), *(frame.time_s for frame in self._spread.kept)]

    def between(self, start_s: float, end_s: float) -> tuple[ModelInput, ...]:
        return tuple(frame for frame in self._spread.kept if start_s <= frame.time_s <= end_s)


def serves(selected_for: InputSpec, other: InputSpec) -> bool:
    """Whether frames that were selected for one model do for another. A pool is cut and thinned for one."""
    return other == selected_for or not _needs_a_pool(other)


def _needs_a_pool(spec: InputSpec) -> bool:
    return spec.sampler is not Sampler.BEST_AND_DIFFERENT


def sample(
    keyframes: Sequence[Keyframe], pooled: Sequence[ModelInput], spec: InputSpec, detector: Detector
) -> list[ModelInput]:
    """Those of a segment's frames that the sampler takes: keyframes best first, and others in time order."""
    if not _needs_a_pool(spec):  # several files of one ear give more keyframes than one file does
        taken = keyframes if spec.frames >= FRAMES_READ else keyframes[: spec.frames]
        return [ModelInput.of(keyframe.scored, spec, keyframe) for keyframe in taken]
    pool = list(pooled if len(pooled) >= len(keyframes) else InputPool.of(keyframes, spec))

    def detection(at: int) -> Detection:
        pool[at] = replace(pool[at], detected=(seen := pool[at].detection(detector)))
        return seen

    # A pooled frame has only shared its neighbour's ear check, and a frame of the room is sharp and different.
    while True:
        chosen = sorted(_chosen(pool, spec, detection))
        strays = {at for at in chosen if not detection(at).is_ear}
        if len(strays) in (0, len(pool)):
            return [pool[at] for at in chosen]
        pool = [frame for at, frame in enumerate(pool) if at not in strays]


def _chosen(inputs: Sequence[ModelInput], spec: InputSpec, detection: Callable[[int], Detection]) -> Sequence[int]:
    sampler, count = spec.sampler, spec.frames
    if sampler is Sampler.EQUAL_WIDTH:
        return sampling.equal_width(len(inputs), count)
    if measure := _MEASURES.get(sampler):
        scores = [measured(frame.standard, measure) for frame in inputs]
        return (sampling.in_focus if sampler is Sampler.LAPLACIAN else sampling.highest)(scores, count)
    seen = map(detection, range(len(inputs)))
    if sampler is Sampler.MOST_DIVERSE:
        return sampling.most_diverse(np.stack([one.embedding for one in seen]), count)
    lu_scores: Floats = np.array(
        [
            (frame.focus, one.drum_seen, coverage(one.regions[Region.DRUM]))
            for frame, one in zip(inputs, seen, strict=True)
        ]
    )
    return sampling.best_of_three_clusters(lu_scores, count)

"""Which shots the `umbo` recipe takes of which photo, and the taking of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from umbo.arrays import Floats, Integers
from umbo.training.augment.framing import Shot, Subject
from umbo.training.augment.lesions import LESIONS
from umbo.training.bundled.network import SIZE
from umbo.training.examples import Example, evening_weights
from umbo.training.recipe import Data
from umbo.view.regions import Region
from umbo.vocabulary import Condition

NO_LESION = -1
_NOT_EAR_SHARE = 0.16
_OUTLINED_WEIGHT = 2.5
_LESION_SHARE = 0.12


@dataclass(frozen=True)
class Schedule:
    """One row a shot. Those with a synthetic lesion come last, and each part is in the order of the examples."""

    owner: Integers
    """The index of the shot's example."""
    lesion: Integers
    """A place in `LESIONS`, or `NO_LESION`."""

    @classmethod
    def of(cls, examples: Sequence[Example], shots: int, seed: int) -> "Schedule":
        """Lesions are drawn into normal ears with an outlined drum, and only of classes that the data has."""
        rng = np.random.default_rng(seed)
        weights = evening_weights(examples) * [1 if e.ellipses is None else _OUTLINED_WEIGHT for e in examples]
        is_ear = np.array([example.is_ear for example in examples])
        if not is_ear.all():
            odds = _NOT_EAR_SHARE / (1 - _NOT_EAR_SHARE)
            weights[~is_ear] *= weights[is_ear].sum() / weights[~is_ear].sum() * odds
        hosts = weights * [_can_host(example) for example in examples]
        labels = {example.label for example in examples}
        kinds = np.array([lesion.share * (lesion.condition in labels) for lesion in LESIONS])
        drawn = round(shots * _LESION_SHARE * kinds.sum()) if hosts.any() else 0
        owner, lesion = _spread(weights, shots - drawn, rng), np.full(shots - drawn, NO_LESION)
        if not drawn:
            return cls(owner, lesion)
        return cls(np.r_[owner, _spread(hosts, drawn, rng)], np.r_[lesion, rng.permutation(_spread(kinds, drawn, rng))])

    def labels(self, examples: Sequence[Example]) -> list[str | None]:
        return [
            examples[owner].label if lesion == NO_LESION else LESIONS[lesion].condition
            for owner, lesion in zip(self.owner, self.lesion, strict=True)
        ]

    def shoot(self, data: Data, rows: range) -> Iterator[Shot]:
        """The shots of a clip take its chosen frames in turn."""
        assert data.frames is not None
        for row in rows:
            if row == rows.start or self.owner[row] != self.owner[row - 1]:
                example, frames = data.examples[self.owner[row]], data.frames[self.owner[row]]
                subjects = [Subject(frame, is_ear=example.is_ear, ellipses=example.ellipses) for frame in frames]
            subject, rng = subjects[row % len(subjects)], np.random.default_rng([data.seed, row])
            if self.lesion[row] == NO_LESION:
                yield subject.shoot(SIZE, rng)
            elif diseased := subject.with_lesion(LESIONS[self.lesion[row]], rng):
                yield diseased.shoot(SIZE, rng)
            else:
                yield replace(subject.shoot(SIZE, rng), shows_diagnosis=False)


def _can_host(example: Example) -> bool:
    return example.label == Condition.NORMAL and any(one.region is Region.DRUM for one in example.ellipses or ())


def _spread(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Sorted indices, each as often as its weight deserves."""
    evenly_spaced = (np.arange(count) + rng.random()) / count
    return np.searchsorted(np.cumsum(weights) / weights.sum(), evenly_spaced).clip(max=np.flatnonzero(weights)[-1])

"""Which shots the `umbo` recipe takes of which photo, and the taking of them."""

from collections.abc import Iterator, Sequence

import numpy as np

from umbo.arrays import Integers
from umbo.training.augment.framing import Shot, Subject
from umbo.training.bundled.network import SIZE
from umbo.training.examples import Example, evening_weights
from umbo.training.recipe import Data

_NOT_EAR_SHARE = 0.16
_OUTLINED_WEIGHT = 2.5


def owners(examples: Sequence[Example], shots: int, seed: int) -> Integers:
    """Each shot's example, in their order."""
    weights = evening_weights(examples) * [1 if e.ellipses is None else _OUTLINED_WEIGHT for e in examples]
    is_ear = np.array([example.is_ear for example in examples])
    if not is_ear.all():
        weights[~is_ear] *= weights[is_ear].sum() / weights[~is_ear].sum() * _NOT_EAR_SHARE / (1 - _NOT_EAR_SHARE)
    evenly_spaced = (np.arange(shots) + np.random.default_rng(seed).random()) / shots
    return np.searchsorted(np.cumsum(weights) / weights.sum(), evenly_spaced).clip(max=len(examples) - 1)


def shoot(data: Data, owner: Integers, rows: range) -> Iterator[Shot]:
    """The shots of a clip take its chosen frames in turn."""
    assert data.frames is not None
    for row in rows:
        if row == rows.start or owner[row] != owner[row - 1]:
            example, frames = data.examples[owner[row]], data.frames[owner[row]]
            subjects = [Subject(frame, is_ear=example.is_ear, ellipses=example.ellipses) for frame in frames]
        yield subjects[row % len(subjects)].shoot(SIZE, np.random.default_rng([data.seed, row]))

"""Which shots the `umbo` recipe takes of which photo, and the taking of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from umbo.arrays import Integers, Rgb
from umbo.media import Frame
from umbo.model.model import load_model
from umbo.model.runtime import on_one_core
from umbo.model.scout import Scout
from umbo.reading.glance import Glance
from umbo.training.augment.framing import Shot, Subject
from umbo.training.bundled.member import Member
from umbo.training.examples import Example, evening_weights
from umbo.training.recipe import Data

_NOT_EAR_SHARE = 0.16
_OUTLINED_WEIGHT = 2.5


def owners(examples: Sequence[Example], shots: int, seed: int, *, with_non_ears: bool) -> Integers:
    """Each shot's example, in their order."""
    weights = evening_weights(examples) * [1 if e.ellipses is None else _OUTLINED_WEIGHT for e in examples]
    is_ear = np.array([example.is_ear for example in examples])
    if not with_non_ears:
        weights[~is_ear] = 0
    elif not is_ear.all():
        weights[~is_ear] *= weights[is_ear].sum() / weights[~is_ear].sum() * _NOT_EAR_SHARE / (1 - _NOT_EAR_SHARE)
    evenly_spaced = (np.arange(shots) + np.random.default_rng(seed).random()) / shots
    return np.searchsorted(np.cumsum(weights) / weights.sum(), evenly_spaced).clip(max=len(examples) - 1)


def shoot(data: Data, member: Member, owner: Integers, rows: range) -> Iterator[Shot]:
    """The shots of a clip take its chosen frames in turn."""
    assert data.frames is not None
    for row in rows:
        if row == rows.start or owner[row] != owner[row - 1]:
            example = data.examples[owner[row]]
            cameras = [_camera_on(frame, example, member) for frame in data.frames[owner[row]]]
        yield cameras[row % len(cameras)](member.size, np.random.default_rng([data.seed, row]))


def _camera_on(frame: Rgb, example: Example, member: Member) -> Callable[[int, Generator], Shot]:
    subject = Subject(frame, is_ear=example.is_ear, ellipses=example.ellipses)
    if member.scouts:
        return subject.shoot
    with on_one_core():
        sighting = Scout(load_model()).sight(Glance.at(Frame.from_rgb(frame)).view.pixels)
    return partial(subject.close_up, regions=sighting.regions)

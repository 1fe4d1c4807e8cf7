"""One view of each example, for the recipes that learn from stills."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from umbo.arrays import Integers, Rgb
from umbo.training.recipe import Pictures


def stills(views: Pictures, rows: Integers, augmented: Callable[[Rgb, Generator], Rgb], rng: Generator | None) -> Rgb:
    """Any frame of each clip, augmented. Without a generator, the middle one as it is."""
    clips = (views[row] for row in rows)
    if rng is None:
        return np.stack([clip[len(clip) // 2] for clip in clips])
    chosen = [clip[int(rng.integers(len(clip)))] for clip in clips]
    return np.stack([augmented(view, rng) for view in chosen])

"""One view of each example, turned, shifted, enlarged and mirrored, for the recipes that learn from stills."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from umbo.arrays import Integers, Rgb
from umbo.research.training.recipe import Pictures


def moved(
    view: Rgb, *, degrees: float = 0, zoom: float = 1, shift: tuple[float, float] = (0, 0), mirror: bool = False
) -> Rgb:
    """`shift` is in shares of the side. What comes into view is black, like the surround."""
    size = len(view)
    warp = cv2.getRotationMatrix2D(((size - 1) / 2, (size - 1) / 2), degrees, zoom)
    warp[:, 2] += np.array(shift) * size
    return np.asarray(cv2.warpAffine(cv2.flip(view, 1) if mirror else view, warp, (size, size)))


def stills(views: Pictures, rows: Integers, augmented: Callable[[Rgb, Generator], Rgb], rng: Generator | None) -> Rgb:
    """Any frame of each clip, augmented. Without a generator, the middle one as it is."""
    clips = (views[row] for row in rows)
    if rng is None:
        return np.stack([clip[len(clip) // 2] for clip in clips])
    chosen = [clip[int(rng.integers(len(clip)))] for clip in clips]
    return np.stack([augmented(view, rng) for view in chosen])

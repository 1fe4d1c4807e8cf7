"""The papers' scores for a frame. Each takes a view's grey levels and the part to judge; higher is better."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from umbo.arrays import Floats, Mask
from umbo.view.crop import View
from umbo.view.quality import judged_part

Measure: TypeAlias = Callable[[Floats, Mask], float]

_REBLUR = 9  # pixels


def measured(view: View, measure: Measure) -> float:
    """The field's rim is left out, since it is the sharpest edge of any frame."""
    judged = judged_part(view)
    return measure(cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), judged) if judged.any() else 0.0


def laplacian_variance(grey: Floats, judged: Mask) -> float:
    return float(cv2.Laplacian(grey, -1)[judged].var())


def gradient_strength(grey: Floats, judged: Mask) -> float:
    return float(np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))[judged].mean())


def lack_of_blur(grey: Floats, judged: Mask) -> float:
    """The share of its detail that a picture loses when blurred again, in the direction in which it loses least."""

    def lost(axis: int, kernel: tuple[int, int]) -> float:
        before, after = (np.abs(np.diff(one, axis=axis, prepend=0))[judged] for one in (grey, cv2.blur(grey, kernel)))
        return float((before - after).clip(0).sum() / (before.sum() + 1e-6))

    return min(lost(0, (1, _REBLUR)), lost(1, (_REBLUR, 1)))


def contrast(grey: Floats, judged: Mask) -> float:
    return float(grey[judged].std())

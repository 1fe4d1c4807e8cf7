"""Turn, shift, enlarge and mirror a view."""

import cv2
import numpy as np

from umbo.arrays import Rgb


def moved(
    view: Rgb, *, degrees: float = 0, zoom: float = 1, shift: tuple[float, float] = (0, 0), mirror: bool = False
) -> Rgb:
    """`shift` is in shares of the side. What comes into view is black, like the surround."""
    size = len(view)
    warp = cv2.getRotationMatrix2D(((size - 1) / 2, (size - 1) / 2), degrees, zoom)
    warp[:, 2] += np.array(shift) * size
    return np.asarray(cv2.warpAffine(cv2.flip(view, 1) if mirror else view, warp, (size, size)))

"""Fit a file's pictures into its share of the cache."""

from collections.abc import Sequence

import cv2
import numpy as np

from umbo.arrays import Integers, Rgb
from umbo.view.sampling import equal_width

_QUALITIES = (95, 85, 70)
_FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


def packed(pictures: Sequence[Rgb], most_bytes: float) -> list[Integers]:
    """Exact if they fit. Otherwise as JPEG, and as a last resort fewer of them, though never none."""
    kept = list(pictures)
    for quality in _QUALITIES:
        if _size(kept) <= most_bytes:
            return kept
        options = [cv2.IMWRITE_JPEG_QUALITY, quality, *_FULL_COLOUR]
        kept = [cv2.imencode(".jpg", cv2.cvtColor(one, cv2.COLOR_RGB2BGR), options)[1] for one in pictures]
    count = max(1, int(most_bytes // max(one.nbytes for one in kept))) if kept else 0
    return kept if _size(kept) <= most_bytes else [kept[at] for at in equal_width(len(kept), count)]


def unpacked(picture: Integers) -> Rgb:
    return picture if picture.ndim == 3 else np.asarray(cv2.imdecode(picture, cv2.IMREAD_COLOR_RGB))


def _size(pictures: Sequence[Integers]) -> int:
    return sum(picture.nbytes for picture in pictures)

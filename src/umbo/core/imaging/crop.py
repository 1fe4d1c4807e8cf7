"""Cut a view out of a frame, around the field or the drum, the same way for training and for reading."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import cv2
import numpy as np

from umbo.arrays import Floats, Mask, Rgb
from umbo.core.imaging.field import Circle, Field

_DRUM_MARGIN = 1.25
_CLOSEST = 0.4  # of the field's radius


@dataclass(frozen=True, slots=True)
class View:
    """A picture of `window`. That of a field is square, and black outside the disc and outside the field."""

    pixels: Rgb
    visible: Mask
    window: Circle
    """Where it lies in the frame, in fractions of the frame's longer side."""
    aspect: float = 1.0
    """The height of what it shows over the width, which is the window's diameter."""


@cache
def disc(size: int, share: float = 1.0) -> Mask:
    """A centred disc whose diameter is `share` of the square's side."""
    offsets = np.arange(size) - (size - 1) / 2
    return np.hypot(offsets[:, None], offsets) <= share * size / 2


def crop_view(frame: Rgb, field: Field, size: int, window: Circle | None = None) -> View:
    """The field, or a window into it, at `size` pixels across."""
    window = window or field.circle
    step = 2 * window.radius / size
    across = window.x - window.radius + (np.arange(size, dtype=np.float32) + 0.5) * step
    down = (window.y - window.radius + (np.arange(size, dtype=np.float32) + 0.5) * step)[:, None]
    left, top, right, bottom = field.box
    visible = disc(size) & ((across >= left) & (across <= right)) & ((down >= top) & (down <= bottom))
    if field.has_rim and window != field.circle:
        visible &= (across - field.circle.x) ** 2 + (down - field.circle.y) ** 2 <= field.circle.radius**2
    pixels = resample(frame, window, size)
    return View(cv2.bitwise_and(pixels, pixels, mask=visible.view(np.uint8)), visible, window)


def whole_view(frame: Rgb, size: int) -> View:
    """All of a frame, squeezed into a square."""
    height, width = frame.shape[:2]
    window = Circle(width / 2, height / 2, width / 2).scaled(1 / max(height, width))
    pixels = cv2.resize(frame, (size, size), interpolation=cv2.INTER_AREA)
    return View(pixels, np.ones((size, size), bool), window, height / width)


def resample(frame: Floats, window: Circle, size: int) -> Floats:
    """The square around `window`, anti-aliased, with edge pixels repeated beyond the frame."""
    circle = window.scaled(max(frame.shape[:2]))
    while circle.radius > 1.25 * size and min(frame.shape[:2]) >= 2:
        height, width = frame.shape[0] // 2, frame.shape[1] // 2
        frame = cv2.resize(frame[: height * 2, : width * 2], (width, height), interpolation=cv2.INTER_AREA)
        circle = circle.scaled(0.5)
    oversampled = size * 2 if circle.radius > 0.6 * size else size
    step = 2 * circle.radius / oversampled
    origin = (step - 1) / 2 - circle.radius
    to_frame = np.array([[step, 0, circle.x + origin], [0, step, circle.y + origin]])
    square = cv2.warpAffine(
        frame,
        to_frame,
        (oversampled, oversampled),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(square, (size, size), interpolation=cv2.INTER_AREA)


class Region(IntEnum):
    """A channel of a region map, which holds a probability for each cell of a view."""

    DRUM = 0
    WAX = 1
    PLAQUE = 2
    HOLE = 3
    TUBE = 4


def coverage(region: Floats) -> float:
    """The share of the round view that one channel covers."""
    return float(region[disc(len(region))].mean())


def enclosing_circle(region: Floats, window: Circle) -> Circle | None:
    """The circle with the centre and area of one channel's patch, in the frame that `window` lies in."""
    weights = np.clip((region - 0.3) / 0.4, 0, 1) * disc(len(region))
    area = float(weights.sum())
    if area < 2:
        return None
    centres = (np.arange(len(region)) + 0.5) / len(region) * 2 - 1
    x, y = weights.sum(axis=0) @ centres / area, weights.sum(axis=1) @ centres / area
    radius = np.sqrt(area / np.pi) / len(region) * 2
    return Circle(
        float(window.x + x * window.radius),
        float(window.y + y * window.radius),
        float(radius * window.radius),
    )


def around_drum(regions: Floats, field: Circle) -> Circle:
    """A window that shows the drum and any wax at the same scale, whatever the camera."""
    found = enclosing_circle(regions[[Region.DRUM, Region.WAX]].max(axis=0), field)
    if found is None or found.radius * _DRUM_MARGIN >= field.radius:
        return field
    return Circle(found.x, found.y, max(found.radius * _DRUM_MARGIN, field.radius * _CLOSEST))

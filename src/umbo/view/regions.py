"""The things in a view that the bundled encoder can point to."""

from enum import IntEnum

import numpy as np

from umbo.arrays import Floats
from umbo.view.crop import disc
from umbo.view.field import Circle

_DRUM_MARGIN = 1.25
_CLOSEST = 0.4  # of the field's radius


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

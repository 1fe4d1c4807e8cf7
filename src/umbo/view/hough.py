"""Crop around the speculum's tip as a circular Hough transform finds it (Viscaino et al. 2020)."""

import math

import cv2

from umbo.arrays import Rgb
from umbo.view.crop import View, crop_view, disc, resample
from umbo.view.field import Circle, Field

_SEARCH_SIDE = 128
_SEARCH_MARGIN = 1.3
_RADIUS_LEEWAY = 0.15
_CENTRE_LEEWAY = 0.2
_CROP_MARGIN = 1.1  # the paper's photos show this much around the tip


def hough_view(frame: Rgb, field: Field, size: int) -> View:
    """A square centred on the tip. As in the paper, the surround stays in its corners."""
    tip = find_tip(frame, field)
    if tip is None:
        return crop_view(frame, field, size)
    left, top, right, bottom = field.box
    room = min(tip.x - left, right - tip.x, tip.y - top, bottom - tip.y) / tip.radius
    margin = round(min(max(room, 1), _CROP_MARGIN), 2)
    window = Circle(tip.x, tip.y, tip.radius * margin)
    visible = crop_view(frame, field, size, window).visible & disc(size, 1 / margin)
    return View(resample(frame, window, size), visible, window)


def find_tip(frame: Rgb, field: Field) -> Circle | None:
    """The circle with most votes. The search stays near the field, or else a round drum or hole often wins."""
    if not field.has_rim:
        return None
    window = Circle(field.circle.x, field.circle.y, field.circle.radius * _SEARCH_MARGIN)
    grey = cv2.cvtColor(resample(frame, window, _SEARCH_SIDE), cv2.COLOR_RGB2GRAY)
    middle = _SEARCH_SIDE / 2
    expected = middle / _SEARCH_MARGIN
    circles = cv2.HoughCircles(
        cv2.GaussianBlur(grey, (0, 0), 1.5),
        cv2.HOUGH_GRADIENT,
        dp=1,
        minDist=expected * _CENTRE_LEEWAY,
        param1=30,
        param2=10,
        minRadius=round(expected * (1 - _RADIUS_LEEWAY)),
        maxRadius=round(expected * (1 + _RADIUS_LEEWAY)),
    )
    step = window.radius / middle
    for x, y, radius in () if circles is None else circles.reshape(-1, 3).tolist():
        if math.hypot(x - middle, y - middle) <= expected * _CENTRE_LEEWAY:
            return Circle(window.x + (x - middle) * step, window.y + (y - middle) * step, radius * step)
    return None

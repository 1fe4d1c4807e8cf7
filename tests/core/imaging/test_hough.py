from dataclasses import astuple, replace

import numpy as np
import pytest

from tests.pictures import drawn_ear, in_speculum
from umbo.core.imaging.crop import crop_view
from umbo.core.imaging.field import Circle, find_field
from umbo.core.imaging.viscaino import find_tip, hough_view


@pytest.mark.parametrize(("x", "y", "radius"), [(320, 240, 220), (420, 200, 150), (150, 330, 90)])
def test_the_tip_is_found_though_the_field_is_off(x, y, radius):
    frame = in_speculum(x=x, y=y, radius=radius)
    rough = Circle(x + 0.1 * radius, y - 0.08 * radius, 0.9 * radius).scaled(1 / 640)
    tip = find_tip(frame, replace(find_field(frame), circle=rough))
    assert astuple(tip.scaled(640)) == pytest.approx((x, y, radius), abs=0.05 * radius)


def test_the_crop_is_centred_and_keeps_the_surround():
    frame = in_speculum(x=420, y=200, radius=150, surround=(40, 40, 50))
    view = hough_view(frame, find_field(frame), 380)
    assert view.pixels.shape == (380, 380, 3)
    assert view.pixels[5, 5] == pytest.approx((40, 40, 50), abs=4)
    assert np.argwhere(view.pixels[..., 0] > 60).mean(axis=0) == pytest.approx((190, 190), abs=10)


def test_a_camera_without_a_speculum_gets_the_usual_crop():
    frame = drawn_ear()[120:360, 120:360].copy()
    field = replace(find_field(frame), has_rim=False)
    assert np.array_equal(hough_view(frame, field, 64).pixels, crop_view(frame, field, 64).pixels)

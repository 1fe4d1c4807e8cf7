import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pictures import drawn_ear, exposed, in_speculum, load
from umbo.core.imaging.crop import crop_view
from umbo.core.imaging.field import find_field
from umbo.core.imaging.quality import QUALITY_SIZE, judge


@pytest.mark.parametrize("surround", [(0, 0, 0), (110, 112, 116), (255, 255, 255), (60, 90, 110)])
@pytest.mark.parametrize(("x", "y", "radius"), [(320, 240, 230), (150, 330, 70), (320, 240, 280), (470, 130, 170)])
def test_the_speculum_is_found_where_it_was_drawn(surround, x, y, radius):
    field = find_field(in_speculum(x=x, y=y, radius=radius, surround=surround))
    circle = field.circle.scaled(640)
    assert field.has_rim
    assert (circle.x, circle.y, circle.radius) == pytest.approx((x, y, radius), abs=9)


@pytest.mark.parametrize("gain", [0.6, 1, 1.6])
@pytest.mark.parametrize("rows", [slice(None), slice(105, 375)])
def test_a_camera_without_a_circle_sees_the_whole_frame(rows, gain):
    frame = exposed(drawn_ear()[rows], gain)
    field = find_field(frame)
    assert not field.has_rim
    assert field.box == pytest.approx((0, 0, 1, len(frame) / 480))


@pytest.mark.parametrize("level", [0, 255])
def test_bars_and_margins_are_not_part_of_the_picture(level):
    slide = np.full((600, 1000, 3), level, np.uint8)
    slide[60:540, 200:680] = drawn_ear()
    assert find_field(slide).box == pytest.approx((0.2, 0.06, 0.68, 0.54), abs=0.02)


def test_a_view_is_the_same_wherever_the_circle_lies_and_whatever_surrounds_it():
    frames = in_speculum(), in_speculum(width=1920, height=1080, x=700, y=600, radius=400, surround=(255, 255, 255))
    first, second = (crop_view(frame, find_field(frame), 224).pixels.astype(float) for frame in frames)
    assert np.abs(first - second).mean() < 6


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 255), st.integers(0, 255))
def test_any_frame_gives_a_view_and_finite_scores(width, height, level, spread):
    noise = np.random.default_rng(0).integers(0, spread + 1, (height, width, 3))
    frame = (level + noise).clip(0, 255).astype(np.uint8)
    view = crop_view(frame, find_field(frame), QUALITY_SIZE)
    assert view.pixels.shape == (QUALITY_SIZE, QUALITY_SIZE, 3)
    assert np.isfinite(judge(view).score)


def test_a_dim_drum_does_not_shrink_a_real_field(real_data):
    radii = [find_field(load(path)).circle.radius for path in sorted((real_data / "turkey/aom").iterdir())]
    assert min(radii) > 0.47  # this camera's circle touches all four edges

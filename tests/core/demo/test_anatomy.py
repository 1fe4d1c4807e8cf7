import numpy as np
import pytest

from umbo.core.demo import draw_ear


def test_the_seed_alone_decides_the_drawing():
    assert np.array_equal(draw_ear(96, seed=1), draw_ear(96, seed=1))
    assert not np.array_equal(draw_ear(96, seed=1), draw_ear(96, seed=2))


@pytest.mark.parametrize("size", [16, 201])
def test_the_drawing_fills_a_square_without_a_border(size):
    ear = draw_ear(size)
    assert (ear.shape, ear.dtype) == ((size, size, 3), np.uint8)
    assert ear.max(axis=2).min() > 30


def test_the_cone_of_light_points_to_five_o_clock_as_in_a_right_ear():
    rows, columns = np.nonzero(draw_ear(200)[50:150, 50:150].min(axis=2) > 235)
    hour = np.arctan2(np.median(columns) - 50, 50 - np.median(rows)) * 6 / np.pi
    assert 4 < hour < 6

import numpy as np
import pytest

from umbo.core.demo import through_speculum

WHITE = np.full((90, 120, 3), 255, np.uint8)


@pytest.mark.parametrize("radius", [20.5, 70])
def test_the_circle_has_the_centre_and_area_asked_for(radius):
    cover = through_speculum(WHITE, width=320, height=200, x=190.25, y=85, radius=radius)[..., 0] / 255
    rows, columns = np.indices(cover.shape)
    assert np.average(columns, weights=cover) == pytest.approx(190.25, abs=0.05)
    assert np.average(rows, weights=cover) == pytest.approx(85, abs=0.05)
    assert cover.sum() == pytest.approx(np.pi * radius**2, rel=0.005)


def test_a_circle_may_run_off_a_coloured_surround():
    frame = through_speculum(WHITE, width=100, height=60, x=10, y=30, radius=50, surround=(9, 80, 200))
    assert frame[0, 0].tolist() == [255, 255, 255]
    assert frame[30, 99].tolist() == [9, 80, 200]

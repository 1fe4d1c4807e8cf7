import cv2
import numpy as np
import pytest

from umbo.core.demo import demo_frames, draw_ear, through_speculum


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


def detail(frame):
    # Smoothed first, or the rounding of a dim frame to 8 bits would count as detail.
    middle = cv2.GaussianBlur(frame[50:130, 120:200, 1].astype(np.float32), (0, 0), 1)
    return cv2.Laplacian(middle, cv2.CV_32F).std() / middle.mean()


def test_the_examination_starts_dim_and_blurred_then_drifts_in_focus():
    frames = list(demo_frames(seconds=2, width=320, height=180, fps=10))
    assert len(frames) == 20
    assert frames[0].mean() < frames[-1].mean() / 2
    assert detail(frames[0]) < detail(frames[-1]) / 2
    assert not np.array_equal(frames[-2], frames[-1])
    assert not any(frame[:, :70].any() for frame in frames)

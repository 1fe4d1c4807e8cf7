import cv2
import numpy as np
import pytest

import umbo
from tests.pictures import blurred, desk, drawn_ear, in_speculum, load, save
from umbo.core.imaging.panels import find_panels
from umbo.core.pipeline.predictor import Predictor
from umbo.core.pipeline.selection import Shortlist, select_shortlists
from umbo.io.media.clip_writer import write_clip
from umbo.io.media.encoding import as_jpeg


def square(picture, side=480):
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def with_inset(main, small, beside):
    screen = np.pad(square(main, 720), ((0, 0), (beside, 0), (0, 0)))
    screen[480:710, 10:240] = square(small, 230)
    return screen


def on_white(picture):
    return np.pad(square(picture), ((12, 12), (12, 12), (0, 0)), constant_values=255)


def middle(picture):
    height, width = picture.shape[:2]
    return square(picture[height // 5 : -height // 5, width // 4 : -width // 4])


LAYOUTS = {
    "side by side": lambda a, b: np.hstack([square(a), square(b)]),
    "stacked": lambda a, b: np.vstack([square(a), square(b)]),
    "borderless": lambda a, b: np.hstack([middle(a), middle(b)]),
    "inset beside": lambda a, b: with_inset(a, b, 300),
    "inset over": lambda a, b: with_inset(a, b, 0),
    "figure": lambda a, b: np.vstack([np.hstack([on_white(a), on_white(a)]), np.hstack([on_white(b), on_white(a)])]),
}


@pytest.fixture(scope="module")
def normal(ears):
    return load(ears["normal"])


@pytest.fixture(scope="module")
def infected(ears):
    return load(ears["acute_otitis_media"])


def test_panels_are_found_where_they_were_put_in_rows_from_the_top_left():
    one = in_speculum(width=480, height=480, x=240, y=240, radius=200)
    circles = [field.circle.scaled(960) for field in find_panels(np.tile(one, (2, 2, 1)))]
    expected = [(240, 240, 200), (720, 240, 200), (240, 720, 200), (720, 720, 200)]
    np.testing.assert_allclose([(c.x, c.y, c.radius) for c in circles], expected, atol=12)


@pytest.mark.parametrize("picture", [in_speculum(), drawn_ear(), in_speculum(surround=(255, 255, 255))])
def test_one_ear_has_no_panels(picture):
    assert find_panels(picture) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_diseased_ear_beside_a_normal_one_is_not_lost(normal, infected, layout):
    reading = umbo.analyze(LAYOUTS[layout](normal, infected))
    assert (reading.status, reading.abnormal) == ("uncertain", True)
    assert {segment.likeliest for segment in reading.stays} == {"normal", "acute_otitis_media"}
    assert "ears" in reading.reason


def test_a_glint_in_the_speculum_is_no_second_ear(real_data):
    assert umbo.analyze(real_data / "chile/train/Earwax plug/e55.jpg").stays is None


def test_two_normal_ears_are_normal(normal):
    reading = umbo.analyze(LAYOUTS["side by side"](normal, normal[:, ::-1]))
    assert (reading.diagnosis, len(reading.stays)) == ("normal", 2)


def test_a_second_ear_that_cannot_be_read_withholds_normal(normal, infected):
    reading = umbo.analyze(LAYOUTS["side by side"](normal, blurred(infected, 0.015)))
    assert reading.status == "uncertain"


def test_a_panel_that_is_no_ear_changes_nothing(normal):
    reading = umbo.analyze(with_inset(normal, desk(), 300))
    assert (reading.diagnosis, reading.stays) == ("normal", None)


@pytest.mark.parametrize("seconds_alone", [0, 3])
def test_a_split_screen_in_a_clip_is_read_as_two_ears(normal, infected, tmp_path, seconds_alone):
    alone, split = with_inset(normal, 0 * infected, 300), with_inset(normal, infected, 300)
    write_clip(tmp_path / "clip.mp4", [alone] * 5 * seconds_alone + [split] * 12, fps=5)
    reading = umbo.analyze(tmp_path / "clip.mp4")
    assert reading.status == "uncertain"
    assert "acute_otitis_media" in reading.candidates


def test_files_of_one_ear_and_the_live_camera_keep_panels_apart(normal, infected, tmp_path):
    both = LAYOUTS["side by side"](normal, infected)
    assert len(umbo.analyze([save(both, tmp_path / "both.jpg"), normal]).stays) == 3
    shortlist = Shortlist(start_s=0, end_s=1, times_s=(0, 1))
    selection = select_shortlists([shortlist], {0: as_jpeg(both), 1: as_jpeg(both)}, Predictor().detector)
    assert [segment.panel for segment in selection.segments] == [1, 2]


@pytest.mark.parametrize("name", ["two-ears.jpg", "two-ears-inset.jpg", "joined.mts"])
def test_files_as_towers_and_apps_save_them(real_data, name):
    reading = umbo.analyze(real_data / "hard-files" / name)
    assert (reading.status, len(reading.stays)) == ("uncertain", 2)

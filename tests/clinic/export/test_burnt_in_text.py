import cv2
import numpy as np
import pytest

from tests.clinic.export.writing import named
from tests.pictures import drawn_ear, in_speculum, load
from umbo.clinic.export.burnt_in_text import BurntInTextError, clip_without_text, text_score, without_text


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("size", "colour"), [(11, "white"), (20, "black"), (40, "lime"), (130, "yellow")])
def test_a_name_is_found_at_any_size_and_any_way_up(size, colour, turns):
    picture = named(cv2.resize(drawn_ear(), (700, 500)), size=size, colour=colour)
    with pytest.raises(BurntInTextError):
        without_text(np.rot90(picture, turns).copy())


@pytest.mark.parametrize("picture", [drawn_ear(), in_speculum(), np.zeros((1, 3, 3), np.uint8)])
def test_a_clean_picture_passes_unchanged(picture):
    assert without_text(picture) is picture


def test_real_ears_pass_and_a_real_caption_does_not(real_data, ears):
    for path in ears.values():
        without_text(load(path))
    with pytest.raises(BurntInTextError):
        without_text(load(real_data / "teaching/OME/026.jpg"))


def test_a_caption_that_no_single_frame_shows_is_found_in_a_clip():
    rng = np.random.default_rng(0)

    def grainy(picture):
        return [(picture + rng.normal(0, 9, (*picture.shape[:2], 1))).astype(np.uint8) for _ in range(15)]

    plain = np.full((128, 256, 3), 120, np.uint8)
    assert len(list(clip_without_text(grainy(plain), 15))) == 15
    frames = grainy(named(plain, colour=(134, 134, 134)))
    assert max(map(text_score, frames)) < 5
    with pytest.raises(BurntInTextError):
        list(clip_without_text(frames, 15))

import numpy as np
import pytest

from tests.pictures import clip_of, desk, in_speculum
from umbo.core.pipeline.excerpt import Crop, Excerpt, filmstrip
from umbo.core.pipeline.predictor import Predictor
from umbo.core.pipeline.selection import select_frames
from umbo.errors import UmboError
from umbo.io.media import Frame, open_media


@pytest.fixture(scope="module")
def both_ears(tmp_path_factory):
    scenes = (in_speculum(), 2), (desk(), 1), (in_speculum(), 2)
    return clip_of(tmp_path_factory.mktemp("clip") / "both.mp4", *scenes, fps=25)


def selected(path, **chosen):
    with open_media(path) as media:
        return select_frames(Excerpt(**chosen).of(media), Predictor().detector)


def test_trimming_leaves_one_of_two_ears(both_ears):
    assert len(selected(both_ears).segments) == 2
    for start_s, end_s in (0, 1.9), (3, 5):
        (segment,) = selected(both_ears, start_s=start_s, end_s=end_s).segments
        assert all(start_s <= keyframe.scored.frame.time_s <= end_s for keyframe in segment.keyframes)


def test_the_frame_that_is_read_is_the_one_that_was_shown(both_ears):
    last_of_ear, first_of_desk = filmstrip(both_ears)[19:21]
    assert selected(both_ears, frame_s=last_of_ear.time_s).best.frame.time_s == pytest.approx(1.92)
    assert selected(both_ears, frame_s=first_of_desk.time_s).obstacle == "not_an_ear"


def test_a_stretch_without_frames_is_refused(both_ears):
    with pytest.raises(UmboError, match="holds no frame"):
        selected(both_ears, start_s=9)


def test_a_crop_has_the_same_pixels_unmirrored():
    picture = desk(400, 200)
    cropped = Crop(left=0.25, top=0.5, right=0.75).of(Frame.from_rgb(picture))
    assert np.array_equal(cropped.rgb(), picture[100:, 100:300])
    assert cropped.rgb(50).shape == (25, 50, 3)


def test_an_empty_crop_is_refused():
    with pytest.raises(ValueError, match="too small"):
        Crop(left=0.6, right=0.4)


def test_a_long_filmstrip_is_thinned_evenly(both_ears):
    times_s = [still.time_s for still in filmstrip(both_ears, most=20)]
    assert times_s == pytest.approx(np.arange(0, 5, 0.4), abs=0.04)

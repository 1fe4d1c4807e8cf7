import re

import numpy as np
import pytest

from tests.pictures import blurred, desk, exposed, in_speculum
from umbo.core.pipeline.guidance import WORDS, Guide
from umbo.core.pipeline.predictor import Predictor
from umbo.core.pipeline.selection import select_shortlists
from umbo.io.media import Frame, open_media
from umbo.io.media.encoding import as_jpeg

DARK = np.zeros((480, 640, 3), np.uint8)


def guided(*scenes, detector=None):
    """Each scene is a picture and its seconds, at ten frames a second."""
    guide = Guide(detector or Predictor().detector)
    pictures = [picture for picture, seconds in scenes for _ in range(round(seconds * 10))]
    return [guide.add(Frame.from_rgb(picture, at / 10)) for at, picture in enumerate(pictures)], pictures


@pytest.mark.parametrize(
    ("spoil", "cue"), [(blurred, "blurred"), (lambda p: exposed(p, 0.08), "dark"), (lambda p: exposed(p, 5), "glare")]
)
def test_a_fault_is_named_and_never_captured(spoil, cue):
    said, _ = guided((spoil(in_speculum()), 3))
    assert said[-1].cue == cue
    assert not any(guidance.progress for guidance in said)


def test_darkness_is_named_in_its_first_frame():
    said, _ = guided((in_speculum(), 1), (DARK, 0.1))
    assert [guidance.cue for guidance in said[-2:]] == ["good", "dark"]


def test_blur_from_a_moving_hand_asks_to_hold_still():
    turns = [(blurred(np.ascontiguousarray(in_speculum()[::step, ::step])), 0.1) for step in (1, -1)]
    assert guided((in_speculum(), 0.5), *turns * 2)[0][-1].cue == "hold_still"


@pytest.mark.parametrize("rate", [10, 15, 30, 60])
@pytest.mark.parametrize(("speed", "cue"), [(40, "blurred"), (700, "hold_still")])
def test_what_counts_as_a_shake_does_not_depend_on_the_frame_rate(rate, speed, cue):
    """A smooth pattern of light and shade drifts across the ear at `speed` pixels a second."""
    guide, ear = Guide(Predictor().detector), blurred(in_speculum())
    for at in range(4):
        guide.add(Frame.from_rgb(in_speculum(), 0.8 + at / 10))
    for at in range(rate * 7 // 10):
        shade = 0.8 + 0.2 * np.sin((np.arange(640) + speed * at / rate) / 60)
        said = guide.add(Frame.from_rgb((ear * shade[:, None]).astype(np.uint8), 1.2 + at / rate))
    assert said.cue == cue


def test_a_room_is_never_captured():
    last = guided((desk(), 3))[0][-1]
    assert (last.cue, last.progress, last.segments) == ("no_ear", 0, ())


def test_too_little_drum_asks_for_another_angle():
    detector = Predictor().detector
    detector.limits = detector.limits.model_copy(update={"least_coverage": 1.0})
    last = guided((in_speculum(), 3), detector=detector)[0][-1]
    assert (last.cue, last.has_enough) == ("change_angle", False)


def test_two_good_seconds_are_enough_and_one_is_not():
    said, _ = guided((blurred(in_speculum()), 1), (in_speculum(), 3))
    assert not said[20].has_enough
    assert said[-1].has_enough
    assert min(said[-1].segments[0].times_s) >= 1


def test_the_camera_may_forget_every_frame_that_is_not_held():
    said, _ = guided((in_speculum(), 4), (DARK, 1), (in_speculum(radius=200), 2))
    held = set()
    for at, guidance in enumerate(said):
        held = (held | {at / 10}) & set(guidance.held_times_s)
        assert {time_s for segment in guidance.segments for time_s in segment.times_s} <= held
        assert len(held) <= 13


def test_two_segments_are_counted_and_read_apart():
    said, pictures = guided((in_speculum(), 2), (DARK, 1), (in_speculum(), 1))
    segments = said[-1].segments
    files = {time_s: as_jpeg(pictures[round(time_s * 10)]) for segment in segments for time_s in segment.times_s}
    assert not said[-1].has_enough
    assert [
        segment.start_s for segment in select_shortlists(segments, files, Predictor().detector).segments
    ] == pytest.approx([0, 3])


def test_guidance_never_says_deeper_or_closer():
    assert not re.search("deep|close|further|push|advance", str(WORDS), re.IGNORECASE)


@pytest.mark.parametrize(("name", "is_captured"), [("drum", True), ("short-dim", False)])
def test_real_clips(real_data, name, is_captured):
    guide = Guide(Predictor().detector)
    with open_media(real_data / f"video/{name}.mp4") as media:
        assert any(guide.add(frame).has_enough for frame in media.frames(10)) == is_captured

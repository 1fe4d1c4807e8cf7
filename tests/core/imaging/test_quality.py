import cv2
import numpy as np
import pytest

from tests.pictures import blurred, exposed, in_speculum, load
from umbo.core.imaging.crop import crop_view
from umbo.core.imaging.field import find_field
from umbo.core.imaging.quality import QUALITY_SIZE, Fault, judge


def quality_of(frame):
    return judge(crop_view(frame, find_field(frame), QUALITY_SIZE))


def shaken(frame):
    return cv2.blur(frame, (45, 1))


def blurred_with_noise(frame):
    return (blurred(frame) + np.random.default_rng(0).normal(0, 3, frame.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda frame: frame, None),
        (lambda frame: exposed(frame, 0.5), None),
        (blurred, Fault.BLURRED),
        (blurred_with_noise, Fault.BLURRED),
        (shaken, Fault.BLURRED),
        (lambda frame: exposed(frame, 0.1), Fault.DARK),
        (lambda frame: exposed(frame, 4), Fault.GLARE),
        (lambda frame: (frame * (4, 1, 1)).clip(0, 255).astype(np.uint8), Fault.GLARE),
    ],
)
def test_each_fault_is_named(spoil, fault):
    assert quality_of(spoil(in_speculum())).fault == fault


def test_the_score_falls_as_blur_grows():
    scores = [quality_of(blurred(in_speculum(), share)).score for share in (0.001, 0.004, 0.008, 0.02)]
    assert scores == sorted(scores, reverse=True)


def test_real_photos_pass_and_fail_once_blurred(real_data):
    photos = [load(path) for path in sorted((real_data / "other-cameras").glob("*.jpg"))]
    assert sum(quality_of(photo).fault is not None for photo in photos) <= 1
    assert all(quality_of(blurred(photo)).fault for photo in photos)

from dataclasses import replace

import cv2
import numpy as np
import pytest

from tests.pictures import load
from umbo.core.imaging.fingerprint import TRAINING_HASHES, hash_array, perceptual_hash
from umbo.core.model.file import ModelError
from umbo.core.model.model import load_model
from umbo.core.pipeline.keyframes import ScoredFrame
from umbo.io.media import Frame, find_media
from umbo.research.evaluation.overlap import NEAR_COPY_BITS, distance_to, training_hashes


def view_of(picture):
    return ScoredFrame.at(Frame.from_rgb(np.ascontiguousarray(picture))).view.pixels


def hashes_in(array):
    return training_hashes(replace(load_model().file, arrays={TRAINING_HASHES: array}))


@pytest.fixture(scope="module")
def learned(real_data):
    pictures = [load(path) for path in list(find_media(real_data / "chile"))[::44]]
    return pictures, hashes_in(hash_array(perceptual_hash(view_of(picture)) for picture in pictures))


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 1),
        lambda picture: cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
        np.fliplr,
        np.rot90,
    ],
)
def test_copies_are_near(learned, change):
    pictures, hashes = learned
    assert np.mean([distance_to(hashes, view_of(change(one))) <= NEAR_COPY_BITS for one in pictures]) >= 0.9


def test_another_sources_ears_are_not(learned, real_data):
    others = list(find_media(real_data / "turkey"))[::30]
    assert min(distance_to(learned[1], view_of(load(path))) for path in others) > NEAR_COPY_BITS


def test_damaged_hashes_are_refused():
    with pytest.raises(ModelError, match="damaged"):
        hashes_in(np.zeros((3, 5)))

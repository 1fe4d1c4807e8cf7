import numpy as np
import pytest
from scipy import ndimage

from tests.pictures import drawn_ear
from umbo.core.model import descriptors


@pytest.mark.parametrize("shape", [(64, 64), (61, 75)])
def test_the_fast_filtering_equals_scipys_correlation(shape):
    grey = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    expected = [ndimage.correlate(grey, each, mode="mirror")[::4, ::4] for each in descriptors.filter_bank()]
    np.testing.assert_allclose(descriptors.filter_all(grey), expected, atol=1e-5)


def test_the_bank_has_38_filters_of_which_only_the_gaussian_sees_brightness():
    bank = descriptors.filter_bank()
    assert bank.shape == (38, 49, 49)
    np.testing.assert_allclose(bank.sum(axis=(1, 2)), [0] * 37 + [1], atol=1e-5)


def test_responses_turn_with_the_picture_and_do_not_change():
    picture = np.ascontiguousarray(drawn_ear()[200:297, 200:297])  # 4n + 1 across, so the grid turns onto itself
    upright, turned = (descriptors.responses(each).reshape(25, 25, 8) for each in (picture, np.rot90(picture).copy()))
    np.testing.assert_allclose(turned, np.rot90(upright), atol=1e-3)


def test_exposure_does_not_matter():
    dim = drawn_ear()[200:296, 200:296, :1].repeat(3, axis=2) // 2
    np.testing.assert_allclose(descriptors.responses(dim * 2), descriptors.responses(dim), atol=1e-3)


def test_a_step_excites_the_edge_filters_and_a_line_the_bar_filters():
    step, line = np.zeros((2, 97, 97, 3), np.uint8)
    step[:, 48], step[:, 49:], line[:, 48] = 100, 200, 200
    on_step, on_line = (descriptors.responses(each).reshape(25, 25, 8)[12, 12] for each in (step, line))
    assert on_step[0] > 10 * on_step[3]
    assert on_line[3] > 10 * on_line[0]

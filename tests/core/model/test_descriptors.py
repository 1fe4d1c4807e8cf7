import numpy as np
import pytest
from scipy import ndimage
from scipy.fft import dctn

from tests.pictures import drawn_ear
from umbo.core.model import descriptors
from umbo.core.model.descriptors import LAPLACE_SCALES, TEXTONS, coherence_vector, load_descriptor, texton_shares
from umbo.core.model.file import ModelError

BLACK, RED, BLUE = 0, 18, 2


def test_each_colour_counts_by_its_area():
    picture = np.zeros((100, 100, 3), np.uint8)
    picture[:, :25, 0] = picture[:, 60:, 2] = 255
    vector = coherence_vector(picture)
    assert vector.shape == (27,)
    assert vector[[RED, BLACK, BLUE]] == pytest.approx([0.25, 0.35, 0.4], abs=0.021)


def test_the_same_colour_in_specks_does_not_count():
    picture = np.zeros((100, 100, 3), np.uint8)
    stripes = np.arange(100) % 10 < 4
    picture[np.outer(stripes, stripes), 0] = 255
    assert coherence_vector(picture)[RED] == 0


def test_coefficients_are_scipys_in_jpegs_zigzag_order():
    grey = np.random.default_rng(0).integers(0, 256, (20, 27), np.uint8)
    blocks = [grey[top : top + 8, left : left + 8] for top in (0, 8) for left in (0, 8, 16)]
    expected = [dctn(block.astype(float), norm="ortho").ravel()[[1, 8, 16, 9, 2, 3, 10, 17]] for block in blocks]
    np.testing.assert_allclose(descriptors.dct_coefficients(np.dstack([grey] * 3)), expected, atol=1e-3)


def test_levels_are_equally_likely_under_a_laplace_distribution():
    samples = np.random.default_rng(0).laplace(scale=[3, 40], size=(50_000, 2))
    scales = descriptors.laplace_scales(samples)
    np.testing.assert_allclose(scales, [3, 40], rtol=0.02)
    levels, counts = np.unique(descriptors.quantised(samples, scales), return_counts=True)
    assert levels.tolist() == list(range(-8, 9))
    np.testing.assert_allclose(counts[1:-1] / samples.size, 1 / 16, rtol=0.05)


ARRAYS = {TEXTONS: np.random.default_rng(0).normal(size=(40, 8)), LAPLACE_SCALES: np.ones(8)}


def test_each_place_counts_for_its_nearest_texton():
    textons = np.array([[0.0, 0], [10, 0], [0, 100]])
    assert texton_shares(np.array([[4.0, 1], [6, 1], [50, 0], [9, 9]]), textons).tolist() == [0.25, 0.75, 0]


@pytest.mark.parametrize(("name", "width"), [("mr8", 40), ("dct", 40), ("ccv", 27)])
def test_the_smallest_and_blankest_view_has_a_vector(name, width):
    vector = load_descriptor(name, ARRAYS)(np.zeros((16, 16, 3), np.uint8))
    assert (vector.shape, vector.dtype, vector.sum()) == ((width,), np.float32, 1)


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("mr8", {}),
        ("mr8", {TEXTONS: np.ones((40, 7))}),
        ("mr8", {TEXTONS: np.ones((5000, 8))}),
        ("dct", {TEXTONS: ARRAYS[TEXTONS]}),
        ("dct", {**ARRAYS, LAPLACE_SCALES: np.zeros(8)}),
    ],
)
def test_arrays_that_do_not_fit_are_refused(name, arrays):
    with pytest.raises(ModelError, match=name):
        load_descriptor(name, arrays)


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
    upright, turned = (
        descriptors.mr8_responses(each).reshape(25, 25, 8) for each in (picture, np.rot90(picture).copy())
    )
    np.testing.assert_allclose(turned, np.rot90(upright), atol=1e-3)


def test_exposure_does_not_matter():
    dim = drawn_ear()[200:296, 200:296, :1].repeat(3, axis=2) // 2
    np.testing.assert_allclose(descriptors.mr8_responses(dim * 2), descriptors.mr8_responses(dim), atol=1e-3)


def test_a_step_excites_the_edge_filters_and_a_line_the_bar_filters():
    step, line = np.zeros((2, 97, 97, 3), np.uint8)
    step[:, 48], step[:, 49:], line[:, 48] = 100, 200, 200
    on_step, on_line = (descriptors.mr8_responses(each).reshape(25, 25, 8)[12, 12] for each in (step, line))
    assert on_step[0] > 10 * on_step[3]
    assert on_line[3] > 10 * on_line[0]

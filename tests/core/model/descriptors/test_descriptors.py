import numpy as np
import pytest

from umbo.core.model.descriptors import LAPLACE_SCALES, TEXTONS, load_descriptor, texton_shares
from umbo.core.model.file import ModelError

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

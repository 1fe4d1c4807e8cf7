import numpy as np
import pytest

from umbo.core.model.descriptors import coherence_vector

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

import numpy as np
import pytest

from umbo.core.imaging.sampling import (
    best_and_different,
    best_of_three_clusters,
    equal_width,
    highest,
    in_focus,
    most_diverse,
)

SAME, OTHER = [1.0, 0.0], [0.0, 1.0]


def test_a_different_frame_beats_a_slightly_better_twin():
    assert best_and_different([0.9, 1.0, 0.8], np.array([SAME, SAME, OTHER]), 2) == [1, 2]


def test_a_much_worse_frame_is_left_out_however_different():
    assert best_and_different([1.0, 0.2], np.array([SAME, OTHER]), 2) == [0]


def test_equal_width_takes_the_middle_of_each_part():
    assert equal_width(9, 3) == [1, 4, 7]
    assert equal_width(2, 8) == [0, 1]


def test_the_laplacian_threshold_drops_blurred_frames_even_when_there_is_room():
    assert highest([30, 100, 60, 5], 3) == [1, 2, 0]
    assert in_focus([30, 100, 60, 5], 3) == [1, 2]


def test_diversity_takes_the_centre_of_each_cluster_however_small():
    vectors = np.array([[x, 0] for x in (0, 1, 2, 3, 4, 50, 51, 52, 200)])
    assert sorted(most_diverse(vectors, 3)) == [2, 6, 8]


def test_the_best_of_three_clusters_is_kept_whole_or_thinned_evenly():
    # Sharp frames without a drum, a glimpse of it, and a full view that is slightly softer.
    centres = np.array([[0.7, 0.0, 0.0], [0.6, 0.45, 0.1], [0.55, 0.95, 0.4]])
    kinds = np.arange(18) % 3
    scores = centres[kinds] + np.random.default_rng(0).normal(0, 0.03, (18, 3))
    assert best_of_three_clusters(scores, 64) == [2, 5, 8, 11, 14, 17]
    assert best_of_three_clusters(scores, 2) == [5, 14]


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_frozen_or_tiny_clip_is_one_cluster(frames):
    assert most_diverse(np.ones((frames, 3)), 4) == [0]
    assert best_of_three_clusters(np.ones((frames, 3)), 64) == list(range(frames))

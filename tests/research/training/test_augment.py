import numpy as np
import pytest

from umbo.core.imaging.crop import disc
from umbo.research.training import augment

SIZE = 100


def drum_with_a_hole():
    picture = np.full((SIZE, SIZE, 3), 0.5, np.float32) * disc(SIZE, 0.8)[..., None]
    picture[disc(SIZE, 0.2)] = 0
    return picture


def draws(step, picture, count=40):
    return np.stack([step(picture, np.random.default_rng(seed)) for seed in range(count)])


def test_flesh_covers_the_surround_and_leaves_a_hole_dark():
    painted = draws(augment.flesh_border, drum_with_a_hole())
    assert painted[:, 0, 0, 0].min() > 0.35
    assert (painted[:, 0, 0, 0] > painted[:, 0, 0, 1]).all()
    assert painted[:, disc(SIZE, 0.2)].max() == 0


def test_the_middle_moves_by_up_to_five_percent():
    spot = disc(SIZE, 0.1)[..., None] * np.ones(3, np.float32)
    moved = draws(augment.affine, spot)[..., 0]
    shifts = np.abs(moved.sum(axis=1) @ np.arange(SIZE) / moved.sum(axis=(1, 2)) - 49.5)
    assert 4 < shifts.max() < 5.1


def test_brightness_changes_by_up_to_a_quarter():
    levels = draws(augment.jitter, np.full((4, 4, 3), 0.4, np.float32))
    assert 0.3 <= levels.min() < 0.33
    assert 0.47 < levels.max() <= 0.5


@pytest.mark.parametrize("step", [augment.occlusion, augment.centre_mask])
def test_the_rim_is_covered_and_never_the_middle(step):
    covered = draws(step, np.full((SIZE, SIZE, 3), 0.2, np.float32))
    assert np.allclose(covered[:, disc(SIZE, 0.1)], 0.2)
    assert (np.abs(covered - 0.2).max(axis=(1, 2, 3)) > 0.15).all()


def test_zooming_out_shrinks_and_a_reflection_brightens():
    grey = np.full((SIZE, SIZE, 3), 0.5, np.float32)
    shares = (draws(augment.zoom_out, grey) > 0.4).mean(axis=(1, 2, 3))
    assert 0.35 < shares.min() < shares.max() < 0.91
    assert (draws(augment.reflection, grey).max(axis=(1, 2, 3)) > 0.7).all()


@pytest.mark.parametrize("name", augment.STEPS)
def test_each_step_has_its_own_switch(name):
    view = np.random.default_rng(0).integers(60, 200, (32, 32, 3), np.uint8) * disc(32)[..., None]
    others = set(augment.STEPS) - {name}
    assert (draws(lambda view, rng: augment.augmented(view, rng, others), view) != view).any()
    assert (draws(lambda view, rng: augment.augmented(view, rng, {*others, name}), view) == view).all()

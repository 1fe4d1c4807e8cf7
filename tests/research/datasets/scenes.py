"""Synthetic pictures that have nothing in common but their colour and their surround."""

import cv2
import numpy as np

from tests.pictures import in_speculum


def mottled(seed, side=400):
    rng = np.random.default_rng(seed)
    layers = (cv2.resize(rng.normal(size=(n, n)), (side, side), interpolation=cv2.INTER_CUBIC) for n in (8, 25, 60))
    return ((1 + 0.1 * sum(layers))[..., None] * (190, 130, 115)).clip(0, 255).astype(np.uint8)


def scene(seed):
    return in_speculum(mottled(seed))

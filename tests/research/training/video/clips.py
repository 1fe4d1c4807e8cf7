"""Tiny clips whose class shows as their colour."""

import numpy as np


def tinted_clips(count=12):
    """Red for even clips and green for odd ones, one to three frames long."""
    rng = np.random.default_rng(0)
    tints = np.array([(170, 60, 60), (60, 150, 90)])
    return [(tints[at % 2] + rng.integers(0, 60, (1 + at % 3, 64, 64, 3))).astype(np.uint8) for at in range(count)]

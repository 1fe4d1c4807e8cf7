"""Texture as the lowest frequencies of JPEG's 8 x 8 blocks."""

from functools import cache

import cv2
import numpy as np

from umbo.arrays import Floats, Rgb

_BLOCK = 8
_ZIGZAG = ((0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2), (2, 1))
_LEVELS = 16


def coefficients(pixels: Rgb) -> Floats:
    """Blocks x 8: the first AC channels in zigzag order."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    rows, columns = (side // _BLOCK for side in grey.shape)
    blocks = grey[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK).swapaxes(1, 2)
    return blocks.reshape(-1, _BLOCK**2) @ _basis()


def laplace_scales(samples: Floats) -> Floats:
    """Each channel's likeliest scale, were it a Laplace distribution around zero."""
    return np.maximum(np.abs(samples).mean(axis=0), 1e-3)


def quantised(values: Floats, scales: Floats) -> Floats:
    """Each value's level, from -8 to 8, in steps that are equally likely under its channel's distribution."""
    return np.rint(np.copysign(1 - np.exp(-np.abs(values) / scales), values) * (_LEVELS / 2))


@cache
def _basis() -> Floats:
    impulses = np.eye(_BLOCK**2, dtype=np.float32).reshape(-1, _BLOCK, _BLOCK)
    return np.stack([cv2.idct(impulses[down * _BLOCK + across]).ravel() for down, across in _ZIGZAG], axis=1)

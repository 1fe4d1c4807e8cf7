"""A perceptual hash of a view: enough to recognise a near-copy, far too little to redraw it."""

from collections.abc import Iterable

import cv2
import numpy as np

from umbo.arrays import Integers, Rgb

TRAINING_HASHES = "training.hashes"
"""The model file's array with the hash of each picture that it learned from."""

_SIDE, _BAND = 64, 16


def perceptual_hash(view: Rgb) -> bytes:
    """256 bits: the signs of the lowest frequencies in the square inside the round view."""
    margin = round(len(view) * 0.15)
    grey = cv2.cvtColor(view[margin:-margin, margin:-margin], cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.packbits(cv2.dct(small)[:_BAND, :_BAND] > 0).tobytes()


def hash_array(hashes: Iterable[bytes]) -> Integers:
    """Distinct hashes, a row each, sorted so that their order tells nothing."""
    return np.array([list(one) for one in sorted(set(hashes))], np.uint8)

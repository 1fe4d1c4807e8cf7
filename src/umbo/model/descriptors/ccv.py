"""The colour coherence vector of Pass, Zabih and Miller."""

import cv2
import numpy as np

from umbo.arrays import Floats, Rgb

_LEVELS = 3
_COLOURS = _LEVELS**3
_LEVEL_OF = (np.arange(256) * _LEVELS // 256).astype(np.uint8)
_COHERENT_SHARE = 0.01


def coherence_vector(pixels: Rgb) -> Floats:
    """For each of 27 colours, the share of the picture that lies in large connected patches of it."""
    red, green, blue = cv2.split(cv2.LUT(cv2.blur(pixels, (3, 3)), _LEVEL_OF))
    colours = (red * _LEVELS + green) * _LEVELS + blue
    least = _COHERENT_SHARE * colours.size
    shares = np.zeros(_COLOURS, np.float32)
    for colour in np.flatnonzero(np.bincount(colours.ravel()) >= least):
        _, _, patches, _ = cv2.connectedComponentsWithStats((colours == int(colour)).view(np.uint8), connectivity=8)
        areas = patches[1:, cv2.CC_STAT_AREA]
        shares[colour] = areas[areas >= least].sum() / colours.size
    return shares

"""The colour coherence vector of Pass, Zabih and Miller."""

import cv2
import numpy as np

from umbo.arrays import Floats, Rgb

_LEVELS = 3
_COLOURS = _LEVELS**3
_LEVEL_OF = (np.arange(256) * _LEVELS // 256).astype(np.uint8)
_COHERENT_PIXELS = 25


def coherence_vector(pixels: Rgb) -> Floats:
    """For each of 27 colours, the share of the picture that lies in connected patches of it, not in specks."""
    red, green, blue = cv2.split(cv2.LUT(cv2.blur(pixels, (3, 3)), _LEVEL_OF))
    colours = (red * _LEVELS + green) * _LEVELS + blue
    shares = np.zeros(_COLOURS, np.float32)
    for colour in np.flatnonzero(np.bincount(colours.ravel()) >= _COHERENT_PIXELS):
        coloured = colours == int(colour)
        _, patches = cv2.connectedComponents(coloured.view(np.uint8), connectivity=8)
        areas = np.bincount(patches[coloured])
        shares[colour] = areas[areas >= _COHERENT_PIXELS].sum() / colours.size
    return shares

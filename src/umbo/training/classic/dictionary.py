"""Learn what a descriptor needs from training pictures: a texton dictionary, and the DCT's quantiser."""

from collections.abc import Sequence

import cv2
import numpy as np

from umbo.arrays import Floats, Integers
from umbo.model.descriptors import LAPLACE_SCALES, TEXTONS, DescriptorName, dct

PICTURES_OF_A_CLASS = 40
TEXTONS_OF_A_CLASS = 10

_PLACES_OF_A_CLASS = 4000
_UNTIL = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 30, 1e-3)


def fit_arrays(
    name: DescriptorName, measured: Sequence[Floats], labels: Integers, rng: np.random.Generator
) -> dict[str, Floats]:
    """Each class's responses are clustered apart, and the dictionary is all their centres."""
    if name == "ccv":
        return {}
    samples = [_sample(measured, np.flatnonzero(labels == label), rng) for label in np.unique(labels)]
    arrays = {}
    if name == "dct":
        arrays[LAPLACE_SCALES] = dct.laplace_scales(np.concatenate(samples))
        samples = [dct.quantised(sample, arrays[LAPLACE_SCALES]) for sample in samples]
    cv2.setRNGSeed(int(rng.integers(1 << 31)))  # of this thread alone
    centres = [
        cv2.kmeans(sample, TEXTONS_OF_A_CLASS, np.empty(0, np.int32), _UNTIL, 1, cv2.KMEANS_PP_CENTERS)[2]
        for sample in samples
    ]
    return {**arrays, TEXTONS: np.concatenate(centres)}


def _sample(measured: Sequence[Floats], members: Integers, rng: np.random.Generator) -> Floats:
    chosen = rng.permutation(members)[:PICTURES_OF_A_CLASS]
    places = _PLACES_OF_A_CLASS // len(chosen)
    return np.concatenate([measured[at][rng.integers(len(measured[at]), size=places)] for at in chosen])

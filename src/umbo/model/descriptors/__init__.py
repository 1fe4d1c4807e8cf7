"""Encoders that need no network: the texture and colour descriptors of Viscaino et al. 2020."""

from collections.abc import Callable, Mapping
from typing import Literal, TypeAlias

import numpy as np

from umbo.arrays import Floats, Rgb
from umbo.model.descriptors import dct, mr8
from umbo.model.descriptors.ccv import coherence_vector
from umbo.model.descriptors.textons import RESPONSES, texton_shares
from umbo.model.file import ModelError

DescriptorName: TypeAlias = Literal["mr8", "dct", "ccv"]

TEXTONS = "descriptor.textons"
"""The array with the dictionary: textons x responses."""
LAPLACE_SCALES = "descriptor.scales"
"""The array with the scale of each DCT channel's quantiser."""

_MOST_TEXTONS = 4096
_LEAST_SCALE = 1e-15


def measure(name: DescriptorName, pixels: Rgb) -> Floats:
    """The part that depends on nothing learned: places x responses for a texture, and the whole vector for colour."""
    return {"mr8": mr8.responses, "dct": dct.coefficients, "ccv": coherence_vector}[name](pixels)


def summarise(name: DescriptorName, measured: Floats, arrays: Mapping[str, Floats]) -> Floats:
    """One view's vector, from what `measure` gave."""
    if name == "ccv":
        return measured
    responses = dct.quantised(measured, arrays[LAPLACE_SCALES]) if name == "dct" else measured
    return texton_shares(responses, arrays[TEXTONS])


def load_descriptor(name: DescriptorName, arrays: Mapping[str, Floats]) -> Callable[[Rgb], Floats]:
    """The function from a view's pixels to its vector, with a model file's arrays."""
    textons, scales = (arrays.get(array, np.empty(0)) for array in (TEXTONS, LAPLACE_SCALES))
    fits = textons.shape[1:] == (RESPONSES,) and 0 < len(textons) <= _MOST_TEXTONS
    if name != "ccv" and not (fits and np.can_cast(np.float32, textons.dtype)):  # a narrower type would overflow
        raise ModelError(f'The model has no texton dictionary that fits its descriptor "{name}".')
    if name == "dct" and not (scales.shape == (RESPONSES,) and (scales.astype(float) >= _LEAST_SCALE).all()):
        raise ModelError('The model has no quantiser that fits its descriptor "dct".')
    return lambda pixels: summarise(name, measure(name, pixels), arrays)

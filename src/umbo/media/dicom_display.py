"""How the DICOM standard says stored values are shown: their colours and their window."""

import numpy as np
from pydicom import Dataset
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut, apply_voi_lut

from umbo.arrays import Floats, Rgb
from umbo.media.colour import to_bytes

_FAR = 2.0**40  # outside any window


def to_rgb(values: Floats, header: Dataset) -> Rgb:
    """pydicom has already turned YBR into RGB."""
    if header.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(values, header)[..., :3]
        # Some writers keep 8-bit entries in 16-bit words (PS3.3 C.7.6.3.1.5).
        is_narrow = header.RedPaletteColorLookupTableDescriptor[2] == 8 and colours.max() <= 255
        return to_bytes(colours, 0, 255 if is_narrow else np.iinfo(colours.dtype).max)
    if values.ndim == 3:
        is_bytes = values.dtype == np.uint8 and header.BitsStored == 8
        return values if is_bytes else to_bytes(values, 0, 2**header.BitsStored - 1)
    grey = _grey(values, header)
    return np.dstack([255 - grey if header.PhotometricInterpretation == "MONOCHROME1" else grey] * 3)


def _grey(values: Floats, header: Dataset) -> Rgb:
    """A window's ends are black and white, whatever the picture holds (PS3.3 C.11.2.1.2)."""
    levels = apply_modality_lut(values, header)
    if header.get("VOILUTSequence"):
        white = 2 ** header.VOILUTSequence[0].LUTDescriptor[2] - 1
        return to_bytes(apply_voi_lut(np.rint(levels).astype(int), header), 0, white)
    if header.get("WindowWidth") and header.get("WindowCenter") is not None:
        with np.errstate(over="ignore"):  # of a sigmoid window, far outside it
            black, white = apply_voi_lut(np.array([-_FAR, _FAR]), header)
            return to_bytes(apply_voi_lut(levels, header), black, white)
    if levels.dtype == np.uint8 and header.BitsStored == 8:
        return levels
    return to_bytes(levels, float(levels.min()), float(levels.max()))

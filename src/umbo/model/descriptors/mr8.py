"""The MR8 filter bank of Varma and Zisserman: 38 filters, of which eight rotation-invariant responses are kept."""

from functools import cache, lru_cache

import cv2
import numpy as np

from umbo.arrays import Floats, Rgb

STRIDE = 4
"""A histogram needs a sample of places, so responses are computed only at every fourth pixel each way."""

_REACH = 24  # filters are 49 x 49
_SCALES = (1, 2, 4)
_ELONGATION = 3
_ORIENTATIONS = 6
_ROUND_SCALE = 10
_WEBER = 0.03


def responses(pixels: Rgb) -> Floats:
    """Places x 8: the strongest edge and bar at three scales, a Gaussian and a Laplacian of Gaussian."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    mean, spread = (value.item() for value in cv2.meanStdDev(grey))
    filtered = filter_all((grey.astype(np.float32) - mean) / max(spread, 1.0)).reshape(len(filter_bank()), -1)
    strongest = np.abs(filtered[:-2]).reshape(-1, _ORIENTATIONS, filtered.shape[1]).max(axis=1)
    kept = np.concatenate([strongest, filtered[-2:]])
    length = np.maximum(np.linalg.norm(kept, axis=0), 1e-9)
    return np.ascontiguousarray((kept * (np.log1p(length / _WEBER) / length)).T)


@cache
def filter_bank() -> Floats:
    """38 x 49 x 49, each with an absolute sum of one."""
    down, across = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    edges, bars = [], []
    for scale in _SCALES:
        for angle in np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS:
            along = (across * np.cos(angle) + down * np.sin(angle)) / (_ELONGATION * scale)
            athwart = (down * np.cos(angle) - across * np.sin(angle)) / scale
            envelope = np.exp(-(along**2 + athwart**2) / 2)
            edges.append(athwart * envelope)
            bars.append((athwart**2 - 1) * envelope)
    distance = (down**2 + across**2) / _ROUND_SCALE**2
    gaussian = np.exp(-distance / 2)
    derivatives = [each - each.mean() for each in (*edges, *bars, (distance - 2) * gaussian)]
    bank = np.stack([*derivatives, gaussian])
    return (bank / np.abs(bank).sum(axis=(1, 2), keepdims=True)).astype(np.float32)


def filter_all(grey: Floats) -> Floats:
    """Filters x rows x columns: each filter's correlation with the mirrored picture at every `STRIDE`-th pixel.

    Such a correlation is the sum of 16 small ones, between the interleaved phases of the picture and of the
    filter. So the inverse transforms, which are most of the work, are a sixteenth of the picture's size.
    """
    rows, columns = (-(-side // STRIDE) for side in grey.shape)
    shape = (cv2.getOptimalDFTSize(rows + 2 * _REACH // STRIDE), cv2.getOptimalDFTSize(columns + 2 * _REACH // STRIDE))
    below, right = (STRIDE * padded - side - _REACH for padded, side in zip(shape, grey.shape, strict=True))
    mirrored = cv2.copyMakeBorder(grey, _REACH, below, _REACH, right, cv2.BORDER_REFLECT_101)
    spectra = _phase_spectra(mirrored)[:, :, None, :] @ _filter_spectra(shape)
    return np.fft.irfft2(spectra[:, :, 0].transpose(2, 0, 1), shape)[:, :rows, :columns]


def _phase_spectra(picture: Floats) -> Floats:
    """Frequencies down x frequencies across x phases."""
    rows, columns = (side // STRIDE for side in picture.shape)
    phases = picture.reshape(rows, STRIDE, columns, STRIDE).transpose(0, 2, 1, 3).reshape(rows, columns, -1)
    return np.fft.rfft2(phases, axes=(0, 1))


@lru_cache(maxsize=1)
def _filter_spectra(shape: tuple[int, int]) -> Floats:
    padding = [(0, STRIDE * side - 2 * _REACH - 1) for side in shape]
    return np.stack([_phase_spectra(np.pad(each, padding)).conj() for each in filter_bank()], axis=-1)

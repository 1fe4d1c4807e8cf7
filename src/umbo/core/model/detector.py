"""The checks that come before any diagnosis: is this an ear, where is the drum, what does it resemble."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from umbo.arrays import Floats, Rgb
from umbo.core.imaging.crop import Region, coverage
from umbo.core.model.card import DetectorLimits
from umbo.core.model.file import ModelError
from umbo.core.model.model import Encoding, Model

_CELLS_OF_A_SMALL_DRUM = 10


class EarSigns(NamedTuple):
    """The trained check knows only the non-ears that it has met. The other two signs catch new kinds."""

    logit: float
    familiarity: float
    """The cosine between the view's texture and that of the nearest kind of known ear."""
    found: float
    """How clearly a drum or wax is found, from 0 to 1."""


@dataclass(frozen=True, slots=True)
class Detection:
    is_ear: bool
    signs: EarSigns
    drum_seen: float
    """The share of the drum that is in plain view."""
    regions: Floats
    """Region x rows x columns, as probabilities."""
    embedding: Floats
    """A unit vector that changes little when a picture is cropped, turned, mirrored or recoloured."""
    encoding: Encoding

    def shows_drum(self, limits: DetectorLimits) -> bool:
        return self.drum_seen >= limits.least_drum_seen and coverage(self.regions[Region.DRUM]) >= limits.least_coverage


class Detector:
    """Runs a model that was trained with non-ears and outlines, which is normally the bundled one."""

    def __init__(self, model: Model) -> None:
        if model.card.detector is None:
            raise ModelError("This model has no ear check.")
        self.model, self.limits = model, model.card.detector

    def detect(self, view: Rgb) -> Detection:
        encoding, arrays = self.model.encode(view), self.model.file.arrays
        drum_or_wax = np.sort(encoding["regions"][[Region.DRUM, Region.WAX]].max(axis=0), axis=None)
        signs = EarSigns(
            logit=float(encoding["ear_logit"]),
            familiarity=float(_project(unit(encoding["texture"]), arrays["scout.ears"]).max()),
            found=float(drum_or_wax[-_CELLS_OF_A_SMALL_DRUM:].mean()),
        )
        centred = appearance(encoding["texture"], encoding["vector"]) - arrays["scout.centre"]
        return Detection(
            is_ear=bool(np.dot(signs, self.limits.ear_weights) + self.limits.ear_bias > 0),
            signs=signs,
            drum_seen=float(encoding["drum_seen"]),
            regions=encoding["regions"],
            embedding=unit(_project(centred, arrays["scout.likeness"])),
            encoding=encoding,
        )


def appearance(texture: Floats, vector: Floats) -> Floats:
    """What the frozen middle and the trained end of the network see, side by side."""
    return np.concatenate([texture, vector], axis=-1)


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def _project(vector: Floats, axes: Floats) -> Floats:
    """`axes @ vector`, without waking BLAS's threads, which would spin against the network's."""
    return np.einsum("aw,w->a", axes, vector)

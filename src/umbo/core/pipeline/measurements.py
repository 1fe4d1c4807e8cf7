"""How large a hole is, and how much of the view wax blocks, in the bands that clinicians use."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from umbo.arrays import Floats
from umbo.core.imaging.crop import Region, coverage
from umbo.core.pipeline.reasons import Code
from umbo.values import Value
from umbo.vocabulary import Condition, includes

Measure = Literal["hole", "wax"]

_CONDITIONS: dict[Measure, str] = {"hole": Condition.PERFORATION, "wax": Condition.WAX}
_EDGES: dict[Measure, tuple[float, float]] = {"hole": (0.25, 0.5), "wax": (0.5, 0.8)}
_BANDS: dict[Measure, dict[str, Code]] = {
    "hole": {"up_to_25": Code.HOLE_SMALL, "25_to_50": Code.HOLE_MEDIUM, "over_50": Code.HOLE_LARGE},
    "wax": {"under_50": Code.WAX_UNDER_HALF, "50_to_80": Code.WAX_OVER_HALF, "over_80": Code.WAX_NEARLY_ALL},
}
_FOUND = 0.5


class Measurement(Value):
    share: float
    band: str


def shares_in(maps: Sequence[Floats]) -> dict[Measure, float]:
    """The median over those of one ear's frames in which the detector finds each."""
    each = [_shares(regions) for regions in maps]
    found = {measure: [one[measure] for one in each if measure in one] for measure in _EDGES}
    return {measure: round(float(np.median(shares)), 2) for measure, shares in found.items() if shares}


def _shares(regions: Floats) -> dict[Measure, float]:
    drum, wax, hole = (regions[region] for region in (Region.DRUM, Region.WAX, Region.HOLE))
    parts: dict[Measure, tuple[Floats, Floats]] = {"hole": (hole, drum), "wax": (wax, drum)}
    return {
        measure: coverage(part) / coverage(np.maximum(part, rest))
        for measure, (part, rest) in parts.items()
        if part.max() >= _FOUND
    }


def measurements_of(condition: str, shares: Mapping[Measure, float]) -> dict[Measure, Measurement]:
    """Those that describe the condition."""
    return {
        measure: Measurement(share=share, band=list(_BANDS[measure])[bisect_left(_EDGES[measure], share)])
        for measure, share in shares.items()
        if includes(_CONDITIONS[measure], condition)
    }


def code_of(measure: Measure, measurement: Measurement) -> Code:
    return _BANDS[measure][measurement.band]

"""How much of the view wax blocks, in the bands that clinicians use."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Self

import numpy as np

from umbo.arrays import Floats
from umbo.core.imaging.crop import Region, coverage
from umbo.core.pipeline.reasons import Code
from umbo.values import Value

_EDGES = (0.5, 0.8)
_BANDS = {"under_50": Code.WAX_UNDER_HALF, "50_to_80": Code.WAX_OVER_HALF, "over_80": Code.WAX_NEARLY_ALL}
_FOUND = 0.5


class Measurement(Value):
    share: float
    band: str

    @classmethod
    def of_wax(cls, share: float) -> Self:
        return cls(share=share, band=list(_BANDS)[bisect_left(_EDGES, share)])

    @property
    def code(self) -> Code:
        return _BANDS[self.band]


def wax_share(maps: Sequence[Floats]) -> float | None:
    """Against wax and drum together: the median over those of one ear's frames in which the detector finds wax."""
    shares = [
        coverage(regions[Region.WAX]) / coverage(regions[[Region.WAX, Region.DRUM]].max(axis=0))
        for regions in maps
        if regions[Region.WAX].max() >= _FOUND
    ]
    return round(float(np.median(shares)), 2) if shares else None

import numpy as np
import pytest

from umbo.core.imaging.crop import Region
from umbo.core.pipeline.outline import lesion_map


@pytest.mark.parametrize(
    ("condition", "region", "peak"),
    [("tympanosclerosis", Region.PLAQUE, (7, 7)), ("perforation", Region.HOLE, (7, 7)), ("wax", Region.WAX, (1, 7))],
)
def test_a_plaque_or_hole_is_looked_for_on_the_drum_and_wax_anywhere(condition, region, peak):
    regions = np.full((len(Region), 14, 14), 0.05)
    regions[Region.DRUM, 4:10, 4:10] = 1
    regions[region, 7, 7], regions[region, 1, 7] = 0.5, 0.8
    found = lesion_map(condition, regions)
    assert np.unravel_index(found.argmax(), found.shape) == peak

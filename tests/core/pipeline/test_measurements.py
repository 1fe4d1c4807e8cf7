import numpy as np
import pytest

from tests.predictions import prediction, segment
from umbo.core.imaging.crop import Region, disc
from umbo.core.pipeline.measurements import shares_in
from umbo.core.pipeline.reading import reading_of


def read(maps, **shares):
    seen = segment(**shares).model_copy(update={"shares": shares_in(maps)})
    return reading_of(prediction(seen), source="ear")


def with_a_hole(share):
    regions = np.zeros((len(Region), 56, 56))
    regions[Region.DRUM], regions[Region.HOLE] = disc(56, 0.8), disc(56, 0.8 * share**0.5)
    return regions


@pytest.mark.parametrize(("share", "band"), [(0.1, "up_to_25"), (0.4, "25_to_50"), (0.7, "over_50")])
def test_a_hole_is_measured_against_the_drum(share, band):
    reading = read([with_a_hole(share)], chronic_otitis_media=0.95)
    assert reading.measurements["hole"].band == band
    assert reading.measurements["hole"].share == pytest.approx(share, abs=0.03)
    assert "The hole seems to take up" in reading.reason


def test_only_what_is_read_and_found_is_measured():
    assert read([with_a_hole(0.4)], tube=0.95).measurements is None
    assert read([with_a_hole(0.4)], chronic_otitis_media=0.4).measurements is None
    assert read([with_a_hole(0)], chronic_otitis_media=0.95).measurements is None


def test_wax_that_hides_the_drum_blocks_nearly_all_of_the_view():
    regions = np.zeros((len(Region), 14, 14))
    regions[Region.WAX] = disc(14, 0.7)
    assert read([regions], wax=0.95).measurements["wax"].band == "over_80"

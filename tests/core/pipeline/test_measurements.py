import numpy as np
import pytest

from tests.predictions import prediction, segment
from umbo.core.imaging.crop import Region, disc
from umbo.core.pipeline.measurements import wax_share
from umbo.core.pipeline.reading import reading_of


def read(share, **probabilities):
    regions = np.zeros((len(Region), 56, 56))
    regions[Region.WAX] = disc(56, 0.8 * share**0.5)
    regions[Region.DRUM] = disc(56, 0.8) - regions[Region.WAX]
    seen = segment(**probabilities).model_copy(update={"wax_share": wax_share([regions])})
    return reading_of(prediction(seen), source="ear")


@pytest.mark.parametrize(("share", "band"), [(0.3, "under_50"), (0.65, "50_to_80"), (1, "over_80")])
def test_wax_is_measured_against_the_way_to_the_drum(share, band):
    reading = read(share, wax=0.95)
    assert reading.measurements["wax"].band == band
    assert reading.measurements["wax"].share == pytest.approx(share, abs=0.03)
    assert "The wax seems to block" in reading.reason


def test_only_wax_that_is_read_and_found_is_measured():
    assert (
        read(0.4, tube=0.95).measurements is read(0.4, wax=0.4).measurements is read(0, wax=0.95).measurements is None
    )

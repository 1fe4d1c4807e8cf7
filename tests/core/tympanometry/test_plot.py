import pytest

from tests.curves import bell
from umbo.core.tympanometry.curve import type_curve
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.plot import plot_tympanogram
from umbo.io.pages.figures import as_svg


@pytest.mark.parametrize(
    ("months", "shown", "absent"),
    [(120, "centile at 8-12 years", "unknown"), (36, "survey cut-offs", "centile"), (3, "not used", "Normal peak")],
)
def test_the_plot_shows_only_ranges_that_hold_for_the_age(months, shown, absent):
    svg = as_svg(plot_tympanogram(type_curve(*bell()), months), "A tympanogram")
    assert shown in svg
    assert absent not in svg


def test_an_entry_without_a_curve_can_be_plotted():
    assert "ECV 2.4 mL" in as_svg(plot_tympanogram(parse_entry("flat 2,4 ml")), "A tympanogram")

from xml.etree import ElementTree

import pytest

from umbo.clinic.export.audiogram import audiogram_svg
from umbo.core.protocol import Hearing
from umbo.vocabulary import Side


@pytest.mark.parametrize(("side", "mark", "strongest"), [(Side.RIGHT, "circle", 0), (Side.LEFT, "path", 2)])
def test_each_threshold_stands_under_its_frequency_and_beside_its_level(side, mark, strongest):
    thresholds = {4000: 120, 250: -10, 1000: 40}
    svg = ElementTree.fromstring(audiogram_svg(Hearing(thresholds_db=thresholds), side, "<Ear>"))
    labels = {text.text: (float(text.get("x")), float(text.get("y"))) for text in svg.findall("{*}text")}
    line, *marks = drawn = svg.find("{*}g")
    points = [tuple(map(float, point.split(","))) for point in line.get("points").split()]
    for point, (hz, db) in zip(points, sorted(thresholds.items()), strict=True):
        assert point == pytest.approx((labels[str(hz)][0], labels[str(db)][1]), abs=4)
    assert labels["120"][1] > labels["-10"][1]
    colour = bytes.fromhex(drawn.get("stroke")[1:])
    assert (colour.index(max(colour)), [one.tag.split("}")[1] for one in marks]) == (strongest, [mark] * 3)

import cv2
import numpy as np
import pytest

from umbo.core.imaging.crop import Region, View, disc
from umbo.core.imaging.field import Circle
from umbo.core.imaging.viscaino import segment

SKIN = (200, 140, 135)
LESIONS = {
    Region.WAX: ((110, 130), (190, 140, 30)),
    Region.PLAQUE: ((250, 150), (240, 235, 230)),
    Region.HOLE: ((180, 260), (70, 30, 35)),
}


def view_of(picture, visible=None):
    return View(picture, disc(380) if visible is None else visible, Circle(0.5, 0.5, 0.5))


def plain():
    return np.full((380, 380, 3), SKIN, np.uint8) * disc(380)[..., None]


@pytest.mark.parametrize("region", LESIONS)
def test_each_rule_finds_its_own_lesion_among_the_others_and_a_light_reflex(region):
    picture = plain()
    for centre, colour in LESIONS.values():
        cv2.circle(picture, centre, 45, colour, cv2.FILLED)
    cv2.circle(picture, (185, 185), 8, (255, 255, 255), cv2.FILLED)
    centre = LESIONS[region][0]
    truth = cv2.circle(np.zeros((380, 380), np.uint8), centre, 45, 1, cv2.FILLED) > 0
    found = segment(view_of(picture), region)
    assert (truth & (found > 0)).sum() / (truth | (found > 0)).sum() > 0.6
    assert cv2.minMaxLoc(found)[3] == pytest.approx(centre, abs=12)


@pytest.mark.parametrize("region", LESIONS)
def test_an_even_or_empty_view_has_no_lesion(region):
    assert segment(view_of(plain()), region) is None
    assert segment(view_of(plain(), np.zeros((380, 380), bool)), region) is None


def test_there_is_no_rule_for_a_tube():
    assert segment(view_of(cv2.circle(plain(), (190, 190), 40, (0, 200, 90), cv2.FILLED)), Region.TUBE) is None

import math

import pytest

from umbo.research.studies.practice.decks import ModelMark, difficulty, mark_model
from umbo.research.studies.sets import ModelAnswer

SHARES = {"chronic_otitis_media": 0.8, "normal": 0.2}
READ, UNCERTAIN = ModelAnswer("read", SHARES), ModelAnswer("uncertain", SHARES)
TWO_CLASSES = ModelAnswer("read", {"no_aom": 0.9, "acute_otitis_media": 0.1})


@pytest.mark.parametrize(
    ("reading", "label", "expected"),
    [
        (READ, "chronic_otitis_media", ModelMark.RIGHT),
        (READ, "perforation", ModelMark.RIGHT),
        (READ, "normal", ModelMark.WRONG),
        (READ, "cholesteatoma", ModelMark.UNTAUGHT),
        (UNCERTAIN, "perforation", ModelMark.UNSURE),
        (UNCERTAIN, "normal", ModelMark.WRONG),
        (TWO_CLASSES, "effusion", ModelMark.RIGHT),
        (ModelAnswer("retake"), "wax", ModelMark.REFUSED),
    ],
)
def test_a_reading_is_marked_against_the_reference(reading, label, expected):
    assert mark_model(reading, label) is expected


def test_difficulty_is_the_odds_against_the_reference():
    assert difficulty(READ, "normal") == pytest.approx(math.log(4))
    assert difficulty(READ, "perforation") < difficulty(READ, "normal") < difficulty(READ, "tube") < math.inf

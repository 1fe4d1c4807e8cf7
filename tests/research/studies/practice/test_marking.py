import math

import pytest

from umbo.research.studies.practice.decks import Mark, difficulty, mark
from umbo.research.studies.sets import ModelAnswer

SHARES = {"chronic_otitis_media": 0.8, "normal": 0.2}
READ, UNCERTAIN = ModelAnswer("read", SHARES), ModelAnswer("uncertain", SHARES)
TWO_CLASSES = ModelAnswer("read", {"no_aom": 0.9, "acute_otitis_media": 0.1})


@pytest.mark.parametrize(
    ("reading", "label", "expected"),
    [
        (READ, "chronic_otitis_media", Mark.RIGHT),
        (READ, "perforation", Mark.RIGHT),
        (READ, "normal", Mark.WRONG),
        (READ, "cholesteatoma", Mark.UNTAUGHT),
        (UNCERTAIN, "perforation", Mark.UNSURE),
        (UNCERTAIN, "normal", Mark.WRONG),
        (TWO_CLASSES, "effusion", Mark.RIGHT),
        (ModelAnswer("retake"), "wax", Mark.REFUSED),
    ],
)
def test_a_reading_is_marked_against_the_reference(reading, label, expected):
    assert mark(reading, label) is expected


def test_difficulty_is_the_odds_against_the_reference():
    assert difficulty(READ, "normal") == pytest.approx(math.log(4))
    assert difficulty(READ, "perforation") < difficulty(READ, "normal") < difficulty(READ, "tube") < math.inf

import math

import pytest

from umbo.reading.reading import Reading
from umbo.study.practice.marking import Mark, difficulty, mark

SHARES = {"chronic_otitis_media": 0.8, "normal": 0.2}
READ = Reading(source="", status="read", diagnosis="chronic_otitis_media", probabilities=SHARES, reason="")
UNCERTAIN = Reading(source="", status="uncertain", probabilities=SHARES, reason="")
TWO_CLASSES = Reading(
    source="", status="read", diagnosis="no_aom", probabilities={"no_aom": 0.9, "acute_otitis_media": 0.1}, reason=""
)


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
        (Reading(source="", status="retake", reason=""), "wax", Mark.REFUSED),
    ],
)
def test_a_reading_is_marked_against_the_reference(reading, label, expected):
    assert mark(reading, label) is expected


def test_difficulty_is_the_odds_against_the_reference():
    assert difficulty(READ, "normal") == pytest.approx(math.log(4))
    assert difficulty(READ, "perforation") < difficulty(READ, "normal") < difficulty(READ, "tube") < math.inf

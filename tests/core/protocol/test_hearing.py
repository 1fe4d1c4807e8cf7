import pytest

from umbo.core.protocol.hearing import Hearing, who_grade


def flat(level):
    return Hearing(thresholds_db=dict.fromkeys((500, 1000, 2000, 4000), level))


@pytest.mark.parametrize(
    ("hearing", "result"),
    [
        (Hearing(thresholds_db={500: 40, 1000: 20, 2000: 20, 4000: 20}), "pass"),
        (Hearing(thresholds_db={500: 45, 1000: 10, 2000: 10, 4000: 10}), "refer"),
        (Hearing(thresholds_db={1000: 20, 2000: 20}), None),
        (Hearing(thresholds_db={4000: 25}), "refer"),
        (Hearing(screen="pass", thresholds_db={4000: 25}), "refer"),
        (Hearing(screen="refer", thresholds_db=flat(10).thresholds_db), "refer"),
    ],
)
def test_a_screen_passes_at_20_db_at_1_2_and_4_khz(hearing, result):
    assert Hearing.model_validate_json(hearing.model_dump_json()).result == result


def test_the_grade_is_that_of_the_better_ear():
    grades = [who_grade([flat(level), flat(120)]) for level in (19, 20, 35, 50, 65, 80, 95)]
    assert grades == ["normal", "mild", "moderate", "moderately_severe", "severe", "profound", "complete"]
    assert who_grade([flat(40), Hearing(screen="pass")]) is None

import pytest

from umbo.core.tympanometry.age import age_in_words, months_in, months_of
from umbo.errors import UmboError
from umbo.io.tables import read_table


@pytest.mark.parametrize(
    ("text", "months"),
    [("18m", 18), ("4Y", 48), ("1,5 years", 18), ("2y6m", 30), ("4-year-old", 48), ("6 weeks", 1.38), ("0d", 0)],
)
def test_an_age_is_counted_in_months(text, months):
    assert months_of(text) == pytest.approx(months, abs=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4", "no unit"),
        ("200y", "over 125"),
        *((t, "not an age") for t in ("", "-3m", "adult", "4-6y", "45 y m", "6m 2y")),
    ],
)
def test_what_is_no_age_is_refused(text, cause):
    with pytest.raises(UmboError, match=cause):
        months_of(text)


def test_a_column_may_carry_the_unit(tmp_path):
    (tmp_path / "t.csv").write_text("path,Age (months)\na,3\nb,\n")
    assert [months_in(row) for row in read_table(tmp_path / "t.csv", required=["path"]).rows] == [3, None]


def test_an_age_in_words_is_never_rounded_up():
    assert list(map(age_in_words, (5.9, 12, 71, 1))) == ["5 months", "12 months", "5 years", "4 weeks"]
    assert [age_in_words(months_of(age)) for age in ("6w", "48d", "12w", "3m")] == [
        "6 weeks",
        "6 weeks",
        "12 weeks",
        "3 months",
    ]


@pytest.mark.parametrize(
    ("text", "months"), [("18/12", 18), ("6/52", 1.38), ("3/7", 0.1), ("4 y.o.", 48), ("2 years and 6 months", 30)]
)
def test_an_age_may_be_in_a_clinics_shorthand(text, months):
    assert months_of(text) == pytest.approx(months, abs=0.01)

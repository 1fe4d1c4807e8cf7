"""One ear's hearing, as someone else measured it: the result of a screen, or thresholds."""

from bisect import bisect_right
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from umbo.language import N_, gettext
from umbo.values import Value

FREQUENCIES_HZ = (250, 500, 1000, 2000, 3000, 4000, 6000, 8000)
SCREENED_HZ, PASS_DB = (1000, 2000, 4000), 20  # American Academy of Audiology 2011
_MOST_ELSEWHERE_DB = 40  # a noisy room can raise the other frequencies this far
AVERAGED_HZ = (500, 1000, 2000, 4000)  # WHO 2021, as are the grades
_GRADES_FROM_DB = (20, 35, 50, 65, 80, 95)


class Screen(StrEnum):
    PASS = "pass"
    REFER = "refer"

    @property
    def words(self) -> str:
        return gettext("hearing passed") if self is Screen.PASS else gettext("hearing not passed")


class Grade(StrEnum):
    NORMAL = "normal"
    MILD = "mild"
    MODERATE = "moderate"
    MODERATELY_SEVERE = "moderately_severe"
    SEVERE = "severe"
    PROFOUND = "profound"
    COMPLETE = "complete"

    @property
    def words(self) -> str:
        return gettext(_GRADES[self])


_GRADES = {
    Grade.NORMAL: N_("normal hearing"),
    Grade.MILD: N_("mild hearing loss"),
    Grade.MODERATE: N_("moderate hearing loss"),
    Grade.MODERATELY_SEVERE: N_("moderately severe hearing loss"),
    Grade.SEVERE: N_("severe hearing loss"),
    Grade.PROFOUND: N_("profound hearing loss"),
    Grade.COMPLETE: N_("complete hearing loss"),
}


class Hearing(Value):
    screen: Screen | None = None
    """As entered. `result` also counts the thresholds."""
    thresholds_db: dict[int, Annotated[int, Field(ge=-10, le=120)]] = Field(default_factory=dict)
    """In dB HL, at any of `FREQUENCIES_HZ`."""

    @model_validator(mode="after")
    def _at_usual_frequencies(self) -> Self:
        if unusual := set(self.thresholds_db) - set(FREQUENCIES_HZ):
            raise ValueError(f"No threshold is kept at {min(unusual)} Hz.")
        return self

    @property
    def result(self) -> Screen | None:
        """One miss refers, whatever was entered. Thresholds pass only when every screened frequency was tested."""
        if any(
            level > (PASS_DB if hz in SCREENED_HZ else _MOST_ELSEWHERE_DB) for hz, level in self.thresholds_db.items()
        ):
            return Screen.REFER
        return self.screen or (Screen.PASS if self.thresholds_db.keys() >= set(SCREENED_HZ) else None)

    @property
    def average_db(self) -> float | None:
        levels = [self.thresholds_db[hz] for hz in AVERAGED_HZ if hz in self.thresholds_db]
        return sum(levels) / len(levels) if len(levels) == len(AVERAGED_HZ) else None


def who_grade(ears: Iterable[Hearing | None]) -> Grade | None:
    """A person's grade, which is that of the better ear. None unless both ears have an average."""
    averages = [ear.average_db for ear in ears if ear and ear.average_db is not None]
    return list(Grade)[bisect_right(_GRADES_FROM_DB, min(averages))] if len(averages) == 2 else None

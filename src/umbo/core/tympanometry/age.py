"""A patient's age, as people write it. Umbo counts in months."""

import re
import unicodedata
from typing import TYPE_CHECKING

from umbo.errors import UmboError
from umbo.language import gettext, ngettext

if TYPE_CHECKING:
    from umbo.io.tables import Row, Table

_DAY = 12 / 365.25
_MONTHS_IN = {
    **dict.fromkeys(("y", "yr", "yrs", "yo", "year", "years"), 12.0),
    **dict.fromkeys(("m", "mo", "mos", "mth", "mths", "month", "months"), 1.0),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), 7 * _DAY),
    **dict.fromkeys(("d", "day", "days"), _DAY),
}
_PART = r"(\d{1,5}(?:[.,]\d{1,6})?)[ -]?([a-z]+)"
_AGE = re.compile(rf"{_PART}(?:,? ?{_PART})?\.?(?:[ -]old)?")
# British notes write 6 weeks as 6/52 and 18 months as 18/12.
_SHORTHAND = {r"y[/.]o": "y", " and ": " ", r"^(\d+)/52$": r"\1w", r"^(\d+)/12$": r"\1m", r"^(\d+)/7$": r"\1d"}
_OLDEST_MONTHS = 125 * 12
_AGE_COLUMNS = ("age", "age_years", "age_months")


def months_of(text: str) -> float:
    """
    >>> months_of("18m"), months_of("4 years"), months_of("2y 6m")
    (18.0, 48.0, 30.0)
    """
    text = str(text)  # so that a bare number is told to add its unit
    tidy = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    for spelling, plainly in _SHORTHAND.items():
        tidy = re.sub(spelling, plainly, tidy)
    if re.fullmatch(r"\d+([.,]\d+)?", tidy):
        raise UmboError(
            gettext('The age "%(age)s" has no unit. Write %(age)sy for years or %(age)sm for months.', age=tidy)
        )
    match = _AGE.fullmatch(tidy)
    parts = re.findall(_PART, tidy) if match else []
    units = [_MONTHS_IN.get(unit, 0) for _, unit in parts]
    if not units or 0 in units or units != sorted(set(units), reverse=True):
        raise UmboError(gettext('"%(text)s" is not an age. Write it like 6w, 18m, 4y or 2y 6m.', text=text[:40]))
    months = sum(float(count.replace(",", ".")) * unit for (count, _), unit in zip(parts, units, strict=True))
    if months > _OLDEST_MONTHS:
        raise UmboError(
            gettext(
                'The age "%(age)s" is over %(years)s years. Check the number and its unit.',
                age=tidy,
                years=_OLDEST_MONTHS // 12,
            )
        )
    return round(months, 3)


def age_columns(table: "Table") -> tuple[str, ...]:
    """Those that `months_in` reads."""
    return ("age",) if "age" in table.columns and all(row.given("age") for row in table.rows) else _AGE_COLUMNS


def months_in(row: "Row") -> float | None:
    """From the column `age`, or from one whose name has the unit, such as "Age (years)"."""
    if text := row.given("age"):
        return months_of(text)
    parts = [f"{text}{unit[0]}" for unit in ("years", "months") if (text := row.given(f"age_{unit}"))]
    if len(parts) > 1:
        raise UmboError(gettext("The age is given both in years and in months. Keep one."))
    return months_of(parts[0]) if parts else None


def age_in_words(months: float) -> str:
    if months < 1:
        return ngettext("%(num)s day", "%(num)s days", round(months / _DAY))
    if months < 3:
        return ngettext("%(num)s week", "%(num)s weeks", round(months / _DAY) // 7)
    if months < 24:
        return ngettext("%(num)s month", "%(num)s months", int(months))
    return ngettext("%(num)s year", "%(num)s years", int(months // 12))

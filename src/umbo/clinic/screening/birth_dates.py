"""A column of birth dates, as people write them. Where 04/03/2019 may be in March or April, a person says which."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from enum import StrEnum

from umbo.errors import UmboError
from umbo.language import gettext
from umbo.language.typed import WORD, month_number, plain_characters

_TIME = re.compile(r"[T,\s]+\d\d?:\d\d.*$|(?<=^\d{5})[.,]\d+$|(?<=^\d{8})[.,]0$")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_OLDEST_YEARS = 125


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"


class BirthDates:
    def __init__(self, cells: Iterable[str], today: date, order: DateOrder | None = None) -> None:
        self._meanings = {cell: _meanings(cell[:60], today) for cell in cells}
        self._orders = _orders_of([meant for meant in self._meanings.values() if meant])
        self._order = order
        self.ambiguous = next((cell for cell in self._meanings if len(set(self.choices(cell).values())) > 1), None)
        """The first cell that the rest of the column does not settle."""

    @property
    def looks_swapped(self) -> bool:
        """Excel in another locale takes 04/03/2019 for a date in April, and leaves 25/03/2019 as text."""
        converted = [meant[DateOrder.DAY_FIRST] for cell, meant in self._meanings.items() if meant and _ISO.match(cell)]
        left = [meant for cell, meant in self._meanings.items() if meant and not _ISO.match(cell)]
        return bool(converted and left) and all(born.day <= 12 for born in converted) and all(len(m) == 1 for m in left)

    def choices(self, cell: str) -> dict[DateOrder, date]:
        return {order: day for order, day in self._meanings[cell].items() if order in self._orders}

    def of(self, cell: str) -> date | None:
        """None while the cell is ambiguous."""
        if not (choices := self.choices(cell)):
            raise UmboError(gettext('"%(text)s" is not a possible birth date.', text=cell[:60]))
        if len(days := set(choices.values())) == 1:
            return days.pop()
        return choices.get(self._order) if self._order else None


def _orders_of(column: list[dict[DateOrder, date]]) -> set[DateOrder]:
    """Those that fit every cell. In a column that mixes them, any may be meant."""
    orders = set(DateOrder).intersection(*column)

    def spread(order: DateOrder) -> int:
        years = [meant[order].year for meant in column]
        return max(years, default=0) - min(years, default=0)

    # Classmates are of an age, and days of the month that are taken for years are not.
    if DateOrder.YEAR_FIRST in orders and spread(DateOrder.YEAR_FIRST) > min(map(spread, orders)):
        orders.remove(DateOrder.YEAR_FIRST)
    return orders or set(DateOrder)


def _meanings(cell: str, today: date) -> dict[DateOrder, date]:
    """A date that can be read one way only, such as 4 March 2019, fits every order."""
    text = _TIME.sub("", plain_characters(cell))
    numbers, months = re.findall(r"\d+", text), list(filter(None, map(month_number, re.findall(WORD, text))))
    meant: dict[DateOrder, date | None] = {}
    match numbers:
        case [first, second] if months:  # the last, since a weekday may spell like a month
            year, day = (first, second) if len(first) == 4 else (second, first)
            meant = dict.fromkeys(DateOrder, _date(year, str(months[-1]), day, today))
        case [serial] if len(serial) == 5 and serial == text:
            meant = dict.fromkeys(DateOrder, _EXCEL_DAY_ZERO + timedelta(int(serial)))
        case [run] if len(run) in (7, 8) and run == text:
            run = run.zfill(8)
            if (year_first := _date(run[:4], run[4:6], run[6:], today)) and _is_possible(year_first, today):
                meant = dict.fromkeys(DateOrder, year_first)
            else:
                return _meanings(f"{run[:2]}/{run[2:4]}/{run[4:]}", today)
        case [year, month, day] if len(year) == 4:
            meant = dict.fromkeys(DateOrder, _date(year, month, day, today))
        case [first, second, third]:
            meant = {
                DateOrder.DAY_FIRST: _date(third, second, first, today),
                DateOrder.MONTH_FIRST: _date(third, first, second, today),
                DateOrder.YEAR_FIRST: _date(first, second, third, today),
            }
    return {order: born for order, born in meant.items() if born and _is_possible(born, today)}


def _date(year: str, month: str, day: str, today: date) -> date | None:
    with suppress(ValueError, OverflowError):
        if len(year) == 2:
            return date(today.year - (today.year - int(year)) % 100, int(month), int(day))
        return date(int(year), int(month), int(day))
    return None


def _is_possible(born: date, today: date) -> bool:
    return today.year - _OLDEST_YEARS <= born.year and born <= today

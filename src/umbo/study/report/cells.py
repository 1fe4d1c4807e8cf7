"""The columns of a table of answers. They repeat a few texts many times, so each text is read once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from umbo.arrays import Floats, Integers
from umbo.stats.classification import NO_ANSWER
from umbo.study.names import is_no_name
from umbo.study.report.answers import AIDED, UNAIDED
from umbo.tables import Row, Table
from umbo.vocabulary import spelling_key

T = TypeVar("T")

_AID = r"(ai|model|aid|help|umbo)(support|assistance)?"
_HELPED = r"(aided|assisted|supported)"
_ROUNDS = {
    UNAIDED: re.compile(rf"(un|non|not)(ai)?{_HELPED}|(no|without|before|pre){_AID}|before|pre|initial|baseline|alone"),
    AIDED: re.compile(rf"(ai|model)?{_HELPED}|(with|after|post)?{_AID}|after|post"),
}
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_WITH_UNIT = re.compile(r"(\d{1,9}(?:[.,]\d+)?) *(?:s|secs?|seconds?)", re.IGNORECASE)
_MOST_LISTED = 8
_LONGEST_S = 1e9  # below any timestamp of today


@dataclass(frozen=True, slots=True)
class Column(Generic[T]):
    values: list[T]
    """What each distinct text means."""
    places: Integers
    """Each row's place in `values`."""

    def mapped(self, meaning: Callable[[T], object]) -> Floats:
        """One value for each row."""
        return np.array([meaning(value) for value in self.values])[self.places]


def read_column(table: Table, name: str, meaning: Callable[[Row, str], T]) -> Column[T]:
    seen: dict[str, int] = {}
    places = np.array([seen.setdefault(row.text(name), len(seen)) for row in table.rows])
    firsts = np.unique(places, return_index=True)[1].tolist()
    return Column([meaning(table.rows[first], name) for first in firsts], places)


def read_names(table: Table, name: str, key_of: Callable[[str], Hashable]) -> tuple[list[str], Integers]:
    """The names as they are most often spelled, and each row's number among them, or NO_ANSWER for a blank."""
    column = read_column(table, name, Row.text)
    spellings: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
    for text, count in zip(column.values, np.bincount(column.places).tolist(), strict=True):
        if not is_no_name(text):
            spellings[key_of(text)][text] = count
    numbers = {key: number for number, key in enumerate(spellings)}
    names = [counts.most_common(1)[0][0] for counts in spellings.values()]
    return names, column.mapped(lambda text: numbers.get(key_of(text), NO_ANSWER))


def round_in(row: Row, name: str) -> int:
    text = row.text(name)
    for number, spellings in _ROUNDS.items():
        if spellings.fullmatch(spelling_key(text)):
            return number
    raise row.error(f'the round "{text}" does not say whether the model was shown. Write unaided or aided.')


def seconds_in(row: Row, name: str) -> float:
    text = row.text(name)
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    if with_unit := _WITH_UNIT.fullmatch(text):
        return float(with_unit[1].replace(",", "."))
    if means_no_answer(text) or (seconds := row.number_in(name)) is None:
        return np.nan
    if not 0 <= seconds <= _LONGEST_S:
        fault = "negative" if seconds < 0 else "too large for a duration"
        raise row.error(f'seconds "{text}" is {fault}. Leave the cell empty where the time is not known.')
    return seconds


def means_no_answer(text: str) -> bool:
    """A reader who ran out of time or passed, or a model that refused the picture."""
    return spelling_key(text) in _UNANSWERED


_UNANSWERED = frozenset(
    {"", "na", "nan", "null", "timeout", "timedout", "timeup", "expired", "noanswer", "noresponse", "unanswered"}
    | {"missing", "skip", "skipped", "unknown", "unsure", "dontknow", "uncertain", "retake", "notanear", "error"}
)


def listed(names: Iterable[str]) -> str:
    every = list(names)
    rest = len(every) - _MOST_LISTED
    return ", ".join(every[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")

"""Finding a patient by what someone remembers: part of a name, a number, a birth date."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from functools import reduce
from itertools import product
from operator import add
from typing import Any

from sqlalchemy import Integer, Select, String, cast, desc, false, func, select

from umbo.clinic.records.patient import Person
from umbo.clinic.records.schema import patients
from umbo.language.typed import WORD, month_number

# Letters whose stroke or form Unicode does not count as an accent. Keys are stored: a change needs a migration.
_PLAIN = str.maketrans(
    dict(zip("øłđðħıŧىیکة", "olddhitييكه", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th", "ـ": "", "ʼ": "", "ʻ": ""}  # noqa: RUF001
)
_DATE = re.compile(r"(\d{1,4})[-./](\d{1,2})[-./](\d{1,4})")
_BARE_DATES = [re.compile(r"(\d{4})(\d\d)(\d\d)"), re.compile(r"(\d\d)(\d\d)(\d{4})")]
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er)?", rf"(?P<month>{WORD})"
_GAP = r"[-./, \u0970]+(?:del? )?"  # as in "4 de mar. de 2019", and with Hindi's sign for a short form
_NAMED_DATES = [
    re.compile(rf"\b{first}{_GAP}{second}{_GAP}(?P<year>\d{{4}})\b", re.IGNORECASE)
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
_SPACED_DATE = re.compile(r"\b(\d{1,2})\.? (\d{1,2})\.? (\d{4})\b|(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]?")
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBERED_MONTHS = [
    re.compile(r"(?P<year>\d{4})[-./年년](?P<month>\d\d?)[-./月월]?"),
    re.compile(r"(?P<month>\d\d?)[-./](?P<year>\d{4})"),
]
_JOINED_MONTH = re.compile(rf"\b{_MONTH}{_GAP}(?=\d{{4}}\b)", re.IGNORECASE)
_MOST_WORDS = 12


def matching(query: str) -> Select[Any]:
    """Patients who match every word. Whole words come first, then beginnings. No words match everyone."""
    words = [word for word in re.split(r"[\s,;]+", _dates_joined(query[:500])) if fold(word)][:_MOST_WORDS]
    found = select(patients).where(patients.c.merged_at.is_(None))  # `merged_into` has an index, which slows a scan
    if not words:
        newest_first = found.order_by(patients.c.created_at.desc())
        return newest_first.where(false()) if query.strip() else newest_first
    key, joined = patients.c.search_key, func.replace(patients.c.search_key, " ", "")
    years, closeness = list(filter(_YEAR.fullmatch, map(fold, words))), []
    for word in words:
        folded = fold(word)
        matches = func.instr(joined, folded) > 0
        if days := _days(word):
            matches |= patients.c.birth_date.in_(days)
        if period := _period(word, years):
            matches |= cast(patients.c.birth_date, String).startswith(period)
        found = found.where(matches)
        closeness += [func.instr(key, f" {folded} ") > 0, func.instr(key, f" {folded}") > 0]
    return found.order_by(desc(reduce(add, (cast(close, Integer) for close in closeness))), key, patients.c.id)


def keys_of(person: Person) -> dict[str, str | None]:
    # Punctuation can tell two identifiers apart, as in 1-23 and 12-3.
    identifier = "".join(unicodedata.normalize("NFKC", person.identifier).casefold().split())
    words = " ".join(filter(None, map(fold, [*person.name.split(), person.identifier])))
    return {"identifier_key": identifier or None, "search_key": f" {words} "}


def fold(word: str) -> str:
    """Without case, accents and punctuation, and with any script's digits as 0-9."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", word).casefold()).translate(_PLAIN)
    kept = (str(unicodedata.decimal(letter, letter)) for letter in letters if letter.isalnum())
    return unicodedata.normalize("NFC", "".join(kept))


def _dates_joined(query: str) -> str:
    """Each date as one word, such as 2019-3-4 for "4 Mar 2019". A month's name stands alone."""
    for named in _NAMED_DATES:
        query = named.sub(_in_numbers, query)
    query = _JOINED_MONTH.sub(lambda found: f"{found['month']} " if month_number(found["month"]) else found[0], query)
    return _SPACED_DATE.sub(lambda spaced: f" {'-'.join(filter(None, spaced.groups()))} ", query)


def _in_numbers(named: re.Match[str]) -> str:
    month = month_number(named["month"])
    return f"{named['year']}-{month}-{named['day']}" if month else named[0]


def _period(word: str, years: list[str]) -> str | None:
    """The year or month that the word can mean, as 2019 or 2019-03. "April" is a month only beside a year."""
    if (folded := fold(word)) in years:
        return folded
    if years and (month := month_number(word)):
        return f"{years[0]}-{month:02}"
    written = next(filter(None, (form.fullmatch(word) for form in _NUMBERED_MONTHS)), None)
    return f"{int(written['year']):04}-{int(written['month']):02}" if written else None


def _days(word: str) -> list[date]:
    """Every date that the word can mean: 3/4/21 is in March or in April."""
    orders = []
    for written in filter(None, (form.fullmatch(word) for form in (_DATE, *_BARE_DATES))):
        first, second, third = map(int, written.groups())
        orders += [(first, second, third)] if first > 999 else [(third, second, first), (third, first, second)]
    days = []
    for (year, month, day), century in product(orders, (0, 1900, 2000)):
        with suppress(ValueError):
            days.append(date(year + century, month, day))
    return days

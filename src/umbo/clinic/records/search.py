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

# Letters whose stroke or form Unicode does not count as an accent. Keys are stored: a change needs a migration.
_PLAIN = str.maketrans(
    dict(zip("øłđðħıŧىیکة", "olddhitييكه", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th", "ـ": "", "ʼ": "", "ʻ": ""}  # noqa: RUF001
)
_DATE = re.compile(r"(\d{1,4})[-./](\d{1,2})[-./](\d{1,4})")
_BARE_DATES = [re.compile(r"(\d{4})(\d\d)(\d\d)"), re.compile(r"(\d\d)(\d\d)(\d{4})")]
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {name[:letters]: number for number, name in enumerate(_MONTHS, 1) for letters in (3, None)} | {
    "sept": 9
}
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?", rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})"
_NAMED_DATES = [
    re.compile(rf"\b{first}[-./ ]+{second}[-./, ]+(?P<year>\d{{4}})\b", re.IGNORECASE | re.ASCII)
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
_SPACED_DATE = re.compile(r"\b(\d{1,2})\.? (\d{1,2})\.? (\d{4})\b|(\d{4})[年년] ?(\d{1,2})[月월] ?(\d{1,2})[日일]?")
_MOST_WORDS = 12


def matching(query: str) -> Select[Any]:
    """Patients who match every word. Whole words come first, then beginnings. No words match everyone."""
    words = [word for word in re.split(r"[\s,;]+", _dates_joined(query[:500])) if fold(word)][:_MOST_WORDS]
    if not words:
        newest_first = select(patients).order_by(patients.c.created_at.desc())
        return newest_first.where(false()) if query.strip() else newest_first
    key, joined = patients.c.search_key, func.replace(patients.c.search_key, " ", "")
    found, closeness = select(patients), []
    for word in words:
        folded = fold(word)
        matches = func.instr(joined, folded) > 0
        if days := _days(word):
            matches |= patients.c.birth_date.in_(days)
        if re.fullmatch(r"(19|20)\d\d", folded):
            matches |= cast(patients.c.birth_date, String).startswith(folded)
        found = found.where(matches)
        closeness += [func.instr(key, f" {folded} ") > 0, func.instr(key, f" {folded}") > 0]
    return found.order_by(desc(reduce(add, (cast(close, Integer) for close in closeness))), key)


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
    """Each date as one word, such as 2019-3-4 for "4 Mar 2019"."""
    for named in _NAMED_DATES:
        query = named.sub(lambda d: f"{d['year']}-{_MONTH_NUMBERS[d['month'].lower()]}-{d['day']}", query)
    return _SPACED_DATE.sub(lambda spaced: f" {'-'.join(filter(None, spaced.groups()))} ", query)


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

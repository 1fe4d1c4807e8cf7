"""The words and numbers in a typed entry. Nothing is skipped: a word that is not known is an error."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from umbo.tympanometry.cutoffs import TraceType
from umbo.tympanometry.tympanogram import TympanogramError, Volume
from umbo.vocabulary import plain_characters

T = TypeVar("T")


class Quantity(StrEnum):
    PRESSURE = "peak pressure"
    COMPLIANCE = "compliance"
    WIDTH = "width"
    ECV = "ear-canal volume"


@dataclass(frozen=True, slots=True)
class Number:
    value: float
    text: str
    unit: str | None
    """dapa, ml or mmho."""
    quantity: Quantity | None
    """None when the entry does not name it."""


@dataclass(frozen=True, slots=True)
class Notation:
    types: frozenset[TraceType]
    volumes: frozenset[Volume]
    failures: frozenset[str]
    numbers: tuple[Number, ...]


_ECV = r"(?:(?:equivalent )?(?:ear[ -]?)?canal )?vol(?:ume)?|ecv|(?:\+ ?200 ?)?vea|veq|vec|pvt"
_LABELS = {
    Quantity.ECV: _ECV,
    Quantity.COMPLIANCE: r"(?:peak |static )?(?:compliance|admittance|compl?|ytm|ya)|static|sc|sa",
    Quantity.WIDTH: r"(?:gradient|grad|gr) ?\(width\)|(?:tympanometric )?width|tw|gradient|grad|gr",
    Quantity.PRESSURE: r"(?:peak |middle[ -]ear )?press(?:ure)?|tpp|mep|pp",
}
_UNITS = {
    "dapa": "dapa",
    "mmh2o": "dapa",
    "mm h2o": "dapa",
    "ml": "ml",
    "cc": "ml",
    "cm3": "ml",
    "mmho": "mmho",
    "mmhos": "mmho",
}
_NUMBER = (
    r"(?P<sign>[+-] ?)?(?<![\d.])(?P<digits>\d+(?:[.,]\d+)?|\.\d+)(?![.,]?\d)"
    rf"(?: ?(?P<unit>{'|'.join(_UNITS)}))?(?![a-z])"
)
_IS = r"\.? ?(?:[:=]|of|is|at)? ?"
_MILLILITRES = r"(?:\d+(?:[.,]\d+)?|\.\d+) ?(?:ml|cc|cm3|mmho)"
_AT_THE_TAIL = r"(?: ?(?:at|@) ?\+? ?200 ?dapa)?"
# A device prints NP, for no peak, in place of a number.
_NO_PEAK = rf"(?:(?:{'|'.join(_LABELS.values())}|peak){_IS})?(?:np|no peak)(?: ?(?:{'|'.join(_UNITS)}))?"
_TYPES = {
    TraceType.B: r"b|flat",
    TraceType.AS: r"a[ _-]?s|a ?\(s\)|(?:a,? )?shallow",
    TraceType.AD: r"a[ _-]?d|a ?\(d\)|(?:a,? )?(?:deep|hypermobile)",
    TraceType.A: r"a|normal|wnl",
    TraceType.C: r"c[12]?|negative(?: pressure)?",
    TraceType.OPEN: r"open",
}
_SIZES = {Volume.LARGE: "large|high|big", Volume.NORMAL: "normal", Volume.SMALL: "small|low"}
_FAILURES = {
    "The probe did not seal": (
        r"(?:no|poor|failed|(?:could not|couldn't|cannot|unable to)(?: get| obtain| maintain)?(?: a)?) seal"
        r"(?: obtained| achieved)?|seal failed|(?:air )?leak(?:ing|y|age)?|cns"
    ),
    "The probe was blocked": r"(?:probe )?(?:blocked|occluded)(?: probe)?",
    "The test was not done": r"cnt|cne|dnt|could not test|did not test|not (?:done|tested)|refused|n/a|na",
}
_FILLER = r"type|jerger|tymp(?:anogram|anometry)?|trace|curve|with|w/|and|peak(?:ed)?|probe|tone"
_SIDES = {"l", "r", "lt", "rt", "left", "right", "both", "bilateral", "bilaterally", "au"}
_TAKEN = " ; "


def tidied(text: str) -> str:
    return " ".join(plain_characters(text).casefold().split())


class _Text:
    """What is still unread of an entry."""

    def __init__(self, text: str) -> None:
        self.rest = text

    def take(self, pattern: str) -> list[re.Match[str]]:
        found = list(re.finditer(pattern, self.rest))
        self.rest = re.sub(pattern, _TAKEN, self.rest)
        return found

    def take_words(self, spellings: Iterable[tuple[T, str]]) -> frozenset[T]:
        return frozenset(meant for meant, words in spellings if self.take(_whole(words)))


def read_notation(tidy: str) -> Notation:
    text = _Text(re.sub(_whole("c[12]") + r"(?![.,]?\d)", "c;", tidy))
    failures = text.take_words(_FAILURES.items())
    types = text.take_words([(TraceType.B, _NO_PEAK)])
    if limit := re.search(r"[<>≤≥]", text.rest):
        raise TympanogramError(f'"{limit[0]}" gives a limit and no value. Write the number, or "large volume".')
    text.rest = re.sub(
        _whole(f"({'|'.join(_SIZES.values())}) ({_ECV})") + rf"(?={_IS}\(?[\d.])", r"\1 \2 \2", text.rest
    )
    volumes = text.take_words((size, f"(?:{words}) (?:{_ECV})") for size, words in _SIZES.items())
    volumes |= text.take_words((size, f"(?:{_ECV}){_IS}(?:{words})") for size, words in _SIZES.items())
    types |= text.take_words([(TraceType.C, r"negative pressure(?! ?[:=]? ?[+-]?\d)")])
    numbers = _take_numbers(text)
    types |= text.take_words(_TYPES.items())
    text.take(_whole(_FILLER))
    if unknown := re.search(r"[^\s,;:=()\[\]/|.\"'-]+", text.rest):
        raise TympanogramError(_unknown(unknown[0]))
    return Notation(types, volumes, failures, tuple(numbers))


def _take_numbers(text: _Text) -> list[Number]:
    numbers = []
    for quantity, label in _LABELS.items():
        measured_at = _AT_THE_TAIL if quantity is Quantity.ECV else ""
        numbers += [_number(found, quantity) for found in text.take(rf"{_whole(label)}{_IS}\(?{_NUMBER}{measured_at}")]
    # In "0.6 ml at -20 daPa" and "peak -20 daPa, 0.6 ml", the millilitres are the peak's.
    text.rest = re.sub(rf"({_MILLILITRES}) ?(?:at|@)(?= ?[+-]? ?\d)", r"peak \1;", text.rest)
    text.rest = re.sub(
        rf"(peak{_IS}[+-]? ?\d+ ?dapa)[ ,/]+(?={_MILLILITRES}(?! ?\(?(?:{_ECV})))", r"\1; peak ", text.rest
    )
    for found in text.take(_whole("peak") + _IS + _NUMBER):
        unit = _UNITS.get(found["unit"])
        is_pressure = unit == "dapa" or (unit is None and bool(found["sign"]))
        is_height = unit is not None or not found["digits"].isdigit()
        numbers.append(_number(found, Quantity.PRESSURE if is_pressure else Quantity.COMPLIANCE if is_height else None))
    for quantity, label in _LABELS.items():
        numbers += [_number(found, quantity) for found in text.take(rf"{_NUMBER} ?\(?{_whole(label)}")]
    numbers += [_number(found, None) for found in text.take(rf"(?:(?:\bat|@) ?)?{_NUMBER}")]
    return numbers


def _number(found: re.Match[str], quantity: Quantity | None) -> Number:
    unit, sign = _UNITS.get(found["unit"]), found["sign"] or ""
    if sign == "- " and (unit in ("ml", "mmho") or quantity not in (None, Quantity.PRESSURE)):
        sign = ""  # the dash of "B - 0.6 ml"
    digits = sign.strip() + found["digits"]
    return Number(float(digits.replace(",", ".")), digits, unit, quantity)


def _whole(words: str) -> str:
    return rf"(?<![a-z])(?:{words})(?![a-z])"


def _unknown(word: str) -> str:
    if word in _SIDES:
        return f'"{word}" names a side. Enter one ear\'s trace, and give the side separately.'
    if re.fullmatch("|".join(_LABELS.values()), word):
        return f'"{word}" has no number.'
    return f'"{word}" is not understood. Write it like "A", "B, ECV 0.6", "C -220 daPa" or "no seal".'

"""Numbers as people in different countries write them."""

import math
import re
from collections.abc import Callable

from umbo.vocabulary import plain_characters

_NO_VALUE = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[., '\u2019])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?",
)


def parse_number(text: str, column_has_decimal_commas: Callable[[], bool], largest: float = math.inf) -> float | None:
    """The value, or None for a blank. Raises ValueError with the rest of a sentence about the text."""
    value = _value_of(text, column_has_decimal_commas, largest)
    if value is not None and not math.isfinite(value):
        raise ValueError("is not a number that can be worked with.")
    return value


def _value_of(text: str, column_has_decimal_commas: Callable[[], bool], largest: float) -> float | None:
    if not text.isascii():
        text = plain_characters(text)
    if _PLAIN.fullmatch(text):
        whole = text.replace(",", "").replace(".", "")
        if _AMBIGUOUS.fullmatch(text) and abs(int(whole)) <= largest and ("," in text) != column_has_decimal_commas():
            raise ValueError(f"is ambiguous. Write {whole} for thousands, or {text}0 for a decimal.")
        return float(text.replace(",", "."))
    if text.casefold() in _NO_VALUE:
        return None
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["mark"], "").replace(",", "."))
    if text.endswith("%") and _PLAIN.fullmatch(percent := text[:-1].rstrip()):
        return float(percent.replace(",", ".")) / 100
    raise ValueError("is not a number.")


def shows_decimal_comma(text: str) -> bool:
    if "," not in text:
        return False
    text = plain_characters(text)
    return bool(_PLAIN.fullmatch(text)) and not _AMBIGUOUS.fullmatch(text)

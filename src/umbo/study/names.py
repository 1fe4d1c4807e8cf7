"""When two typed names are one. What a form keeps apart, a table of answers must keep apart too."""

import re

from umbo.vocabulary import identifier_key

_NO_NAME = frozenset({"", "-", "?", "n/a", "#n/a", "null"})  # not "NA" or "Nan", which may be a reader


def is_no_name(text: str) -> bool:
    return text.casefold() in _NO_NAME


def category_key(text: str) -> str:
    """Of a group or a class. Keeps signs, since "<5 years" and ">5 years" are two."""
    return re.sub(r"[\s_-]+", "", identifier_key(text)).rstrip(".")

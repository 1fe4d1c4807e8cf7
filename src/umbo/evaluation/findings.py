"""How findings and drum features are written in a table."""

from umbo.tables import Row
from umbo.vocabulary import finding_class

_BLANKS = frozenset({"-", "na", "n/a", "#n/a", "nan", "null"})  # not "none", which is a class
_NOT_KNOWN = ("", "?", "unknown")


def filled(row: Row | None, column: str) -> str:
    """A cell's text; empty too where R, pandas or Excel marked it as missing."""
    text = row.text(column) if row else ""
    return "" if text.casefold() in _BLANKS else text


def finding_in(row: Row | None, column: str) -> str | None:
    text = filled(row, column)
    return None if text.casefold() in _NOT_KNOWN else finding_class(text) or None

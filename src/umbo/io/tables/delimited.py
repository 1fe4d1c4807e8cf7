"""The rows of a CSV file, whichever separator it uses."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

import charset_normalizer

from umbo.io.tables import limits
from umbo.io.tables.header import Header, Record, WantedColumns
from umbo.io.tables.table import table_error

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # what spreadsheets save
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(path: Path, data: bytes, wanted: WantedColumns) -> tuple[Header | None, list[Record]]:
    """The header and the records below it."""
    # A one-byte sample turns off the guess from letter statistics, which misreads UTF-8 in tables of numbers.
    decoded = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=100, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise table_error(path, 'this is not a table of text. Save it as "CSV UTF-8" or as .xlsx.')
    if max(text.count("\n"), text.count("\r")) > limits.MAX_LINES:
        raise limits.too_large(path, f"{limits.MAX_LINES:,} lines")
    if hint := _EXCEL_HINT.match(text):
        separators, text = [hint[1]], text[hint.end() :]
    else:
        separators = [separator for separator in _SEPARATORS if separator in text] or [_NO_SEPARATOR]
    readings = [
        (header, separator)
        for separator in separators
        if (header := wanted.find_header(_records(path, text, separator)))
    ]
    if not readings:
        return None, []
    header, separator = max(readings, key=lambda reading: reading[0].fit)
    if header.missing:
        return header, []
    # In a table of one column, a comma is part of the value.
    *records, (number, end) = _records(path, text, separator if len(header.names) > 1 else _NO_SEPARATOR)
    if end:
        raise table_error(path, "a quotation mark opens here and never closes.", number)
    body = [record for record in records if record[0] > header.number and _holds_data(record[1])]
    _check_widths(path, header, body, wanted)
    return header, body


def _records(path: Path, text: str, separator: str) -> Iterator[Record]:
    """The last record is an added empty one, unless an open quotation swallows it."""
    reader = csv.reader(StringIO(text + "\r\n\r\n", newline=""), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if len(cells) > limits.MAX_COLUMNS:
                raise limits.too_large(path, f"{limits.MAX_COLUMNS:,} columns")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise table_error(path, "a cell is too long. Is a closing quotation mark missing?", number) from None


def _holds_data(cells: list[str]) -> bool:
    """A table that was copied from a chat or a wiki may end in a code fence."""
    return "".join(cells).strip() not in ("", "```", "~~~")


def _check_widths(path: Path, header: Header, records: list[Record], wanted: WantedColumns) -> None:
    """A row may stop before optional columns, or end in empty cells."""
    width = len(header.names)
    needed = max((header.names.index(name) + 1 for name in wanted.required), default=0)
    for number, cells in records:
        if len(cells) < needed:
            advice = "Add the missing cells, or remove the row."
        elif len(cells) > width and "".join(cells[width:]).strip():
            advice = "Put quotation marks around a value that holds the separator."
        else:
            continue
        raise table_error(path, f"the header has {width} cells and this row has {len(cells)}. {advice}", number)

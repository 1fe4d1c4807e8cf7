"""Writing CSV that opens right in Excel and reads back unchanged."""

import csv
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from numbers import Real
from pathlib import Path

from umbo.io.tables.table import guarded, table_error
from umbo.language import gettext


def write_table(path: str | os.PathLike[str], columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """A column that a row lacks is left empty, as are None and NaN."""
    try:
        # Excel needs the byte-order mark to see UTF-8. File names may hold bytes that are no text.
        with Path(path).open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            writer = csv.DictWriter(file, columns)
            for row in chain([{column: column for column in columns}], rows):
                writer.writerow({column: _as_cell(value) for column, value in row.items()})
    except OSError as error:
        if error.filename not in (None, os.fspath(Path(path))):  # it came from making the rows
            raise
        cause = gettext("the file cannot be written: %(cause)s.", cause=error.strerror)
        advice = [gettext("If it is open in Excel, close it.")] if isinstance(error, PermissionError) else []
        raise table_error(Path(path), " ".join([cause, *advice])) from error


def _as_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return str(value) if math.isfinite(value) else ""
    return "" if value is None else guarded(str(value))

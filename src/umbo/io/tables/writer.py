"""Writing CSV that opens right in Excel and reads back unchanged."""

import csv
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Self

from umbo.io.tables.table import guarded, table_error


class TableWriter:
    """Writes a row at a time, so that an interrupted run keeps what it has done."""

    def __init__(self, path: str | os.PathLike[str], columns: Sequence[str]) -> None:
        self._path = Path(path)
        with self._reporting():
            # Excel needs the byte-order mark to see UTF-8. File names may hold bytes that are no text.
            self._file = self._path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="")
        self._writer = csv.DictWriter(self._file, columns)
        self.write({column: column for column in columns})

    def write(self, row: Mapping[str, object]) -> None:
        """A column that the row lacks stays empty, as do None and NaN."""
        with self._reporting():
            self._writer.writerow({column: _as_cell(value) for column, value in row.items()})
            self._file.flush()

    def close(self) -> None:
        with self._reporting():
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
            raise table_error(self._path, f"the file cannot be written: {error.strerror}.{advice}") from error


def write_table(path: str | os.PathLike[str], columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with TableWriter(path, columns) as writer:
        for row in rows:
            writer.write(row)


def _as_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return str(value) if math.isfinite(value) else ""
    return "" if value is None else guarded(str(value))

"""A table that has been read, and its rows."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from umbo.tables.blanks import unless_blank
from umbo.tables.errors import TableError, table_error
from umbo.tables.formulas import unguarded
from umbo.tables.header import Record, column_key
from umbo.tables.numbers import parse_number, shows_decimal_comma


class Table:
    """`columns` are in snake_case and in the file's order. `rows` leaves out the empty ones."""

    def __init__(self, path: Path, names: Sequence[str], records: Iterable[Record]) -> None:
        self.path = path
        self.columns = tuple(dict.fromkeys(name for name in names if name))
        self.rows = tuple(Row(self, number, cells) for number, cells in records)
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(names):
            self._places[column_key(name)].append(place)
        self._positions: dict[str, int | None] = {}
        self._decimal_commas: dict[str, bool] = {}

    def position_of(self, column: str) -> int | None:
        """A column that occurs twice is an error only once it is asked for."""
        if column not in self._positions:
            places = self._places[column_key(column)]
            if len(places) > 1:
                both = f"columns {places[0] + 1} and {places[1] + 1}"
                raise self.error(f'duplicate column: {both} both mean "{column}". Remove or rename one.')
            self._positions[column] = places[0] if places else None
        return self._positions[column]

    def has_decimal_commas(self, column: str) -> bool:
        if column not in self._decimal_commas:
            self._decimal_commas[column] = any(shows_decimal_comma(row.text(column)) for row in self.rows)
        return self._decimal_commas[column]

    def error(self, message: str) -> TableError:
        return table_error(self.path, message)


class Row:
    """`number` is the row's line in a text file, or its number in a spreadsheet."""

    __slots__ = ("_cells", "_table", "number")

    def __init__(self, table: Table, number: int, cells: list[str]) -> None:
        self._table = table
        self._cells = cells
        self.number = number

    def text(self, column: str) -> str:
        """The cell without surrounding space; empty when the table has no such column."""
        position = self._table.position_of(column)
        if position is None or position >= len(self._cells):
            return ""
        return unguarded(self._cells[position].strip()).lstrip()

    def given(self, column: str) -> str | None:
        """The cell's text, or None for a blank, "NA", "unknown", "-" or "?"."""
        return unless_blank(self.text(column))

    def number_in(self, column: str, *, largest: float = math.inf) -> float | None:
        """The cell's number, or None for a blank or "NA".

        1,234 is a decimal where 1234 is over the `largest` value possible. Otherwise the rest of the column decides.
        """
        text = self.text(column)
        try:
            return parse_number(text, lambda: self._table.has_decimal_commas(column), largest)
        except ValueError as problem:
            raise self.error(f'{column} "{text}" {problem}') from None

    def path(self, column: str) -> Path:
        """The cell as a path from the table's folder, whether or not a file is there."""
        text = self.text(column)
        if not text:
            raise self.error(f"the {column} is empty. Name a file.")
        folder = self._table.path.parent
        if "\\" in text and not os.path.lexists(folder / text):
            text = text.replace("\\", "/")
        return folder / text

    def error(self, message: str) -> TableError:
        return table_error(self._table.path, message, self.number)

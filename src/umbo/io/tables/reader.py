"""Reading a table as a person or a spreadsheet saved it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from umbo.io.tables import limits
from umbo.io.tables.header import Header, WantedColumns, data_records
from umbo.io.tables.table import Table, table_error

# The last two cannot be read; they count as tables so that the error says how to convert them.
_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".psv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"})
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COLUMNS_SHOWN = 12


def is_table(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES


def read_table(
    path: str | os.PathLike[str],
    *,
    required: Sequence[str],
    aliases: Mapping[str, Sequence[str]] = MappingProxyType({}),
) -> Table:
    """Read a CSV or .xlsx file. `aliases` gives other names for a column, required or not.

    >>> read_table("labels.csv", required=["path", "label"], aliases={"path": ["file"]})  # doctest: +SKIP
    """
    path = Path(path)
    data = _read_bytes(path)
    if data.startswith(_OLD_OFFICE):
        raise table_error(path, "this is an old .xls workbook, or has a password. Save it as .xlsx or CSV.")
    if data.startswith(_ZIP):
        from umbo.io.tables.workbook import read_workbook as read
    else:
        from umbo.io.tables.delimited import read_delimited as read
    header, records = read(path, data, WantedColumns(required, aliases))
    if header is None:
        raise table_error(path, "the table is empty.")
    if header.missing:
        raise table_error(path, _missing_columns(header))
    table = Table(path, header, data_records(header, records))
    for column in required:
        table.position_of(column)  # refuses a duplicate
    return table


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise table_error(path, "this is a folder, not a table.")
        with path.open("rb") as file:
            data = file.read(limits.MAX_TABLE_BYTES + 1)
    except (FileNotFoundError, ValueError):  # the second is for a name that no file can have
        raise table_error(path, f'no file at "{path}".') from None
    except OSError as error:
        raise table_error(path, f"the file cannot be read: {error.strerror}.") from error
    if len(data) > limits.MAX_TABLE_BYTES:
        raise limits.too_large(path, f"{limits.MAX_TABLE_BYTES / 1e6:g} MB")
    return data


def _missing_columns(header: Header) -> str:
    missing = " and ".join(f'"{name}"' for name in header.missing)
    found = ", ".join([name[:40] for name in header.names if name][:_COLUMNS_SHOWN]) or "no names"
    noun = "column" if len(header.missing) == 1 else "columns"
    return f"missing the {noun} {missing}. The likeliest header, row {header.number}, has: {found}."

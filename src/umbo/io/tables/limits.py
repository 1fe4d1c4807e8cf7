"""The largest table that is read."""

from pathlib import Path

from umbo.io.tables.table import TableError, table_error

MAX_TABLE_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_LINES = 2_000_000  # a row takes a few hundred bytes of memory, however short it is
MAX_COLUMNS = 16_384  # as in Excel


def too_large(path: Path, limit: str) -> TableError:
    return table_error(path, f"the table is too large: the limit is {limit}. Split it.")

"""The one reader and writer of users' tables."""

from umbo.io.tables.reader import is_table, read_sheets, read_table
from umbo.io.tables.table import Row, Table, TableError
from umbo.io.tables.writer import write_table

__all__ = ["Row", "Table", "TableError", "is_table", "read_sheets", "read_table", "write_table"]

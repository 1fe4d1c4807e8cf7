"""What is wrong with a table, and where."""

from pathlib import Path

from umbo.errors import UmboError

_END_SHOWN = 400


class TableError(UmboError):
    """A table that cannot be used. The message starts with the file's name and the row."""


def table_error(path: Path, message: str, row: int | None = None) -> TableError:
    if len(message) > 2 * _END_SHOWN:  # it quotes a huge cell
        message = f"{message[:_END_SHOWN]} ... {message[-_END_SHOWN:]}"
    return TableError(f"{path.name}: {message}" if row is None else f"{path.name}, row {row}: {message}")

"""The list of a zip's members, kept on the disk until the zip ends, so that a backup's memory does not grow."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, cast
from zipfile import ZipFile, ZipInfo


class ZipIndex:
    """Stands in for `ZipFile.filelist`."""

    def __init__(self, connection: sqlite3.Connection, zipped: ZipFile) -> None:
        self._connection, self._zipped = connection, zipped
        connection.execute("CREATE TABLE members (name TEXT UNIQUE, info BLOB)")

    def append(self, info: ZipInfo) -> None:
        self._connection.execute("INSERT INTO members VALUES (?, ?)", [info.filename, pickle.dumps(info)])
        self._zipped.NameToInfo.clear()

    def __contains__(self, name: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM members WHERE name = ?", [name]).fetchone())

    def __len__(self) -> int:
        return self._connection.execute("SELECT coalesce(max(rowid), 0) FROM members").fetchone()[0]

    def __iter__(self) -> Iterator[ZipInfo]:
        return (pickle.loads(info) for (info,) in self._connection.execute("SELECT info FROM members ORDER BY rowid"))


@contextmanager
def new_zip(stream: IO[bytes]) -> Iterator[tuple[ZipFile, ZipIndex]]:
    """Not compressed: pictures and clips do not shrink, and restoring can then refuse a zip bomb outright."""
    # A database without a name is private, and SQLite deletes it.
    with closing(sqlite3.connect("")) as connection, ZipFile(stream, "w", strict_timestamps=False) as zipped:
        index = ZipIndex(connection, zipped)
        zipped.filelist = cast("list[ZipInfo]", index)
        yield zipped, index

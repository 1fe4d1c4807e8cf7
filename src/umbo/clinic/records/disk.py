"""Private folders and files that survive a power cut."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from platformdirs import user_data_path
from sqlalchemy.exc import DBAPIError

from umbo.clinic.records.errors import StorageError

DISK_FULL = "The disk is full, so this was not stored. Free some space and try again."


def default_folder() -> Path:
    return user_data_path("umbo", appauthor=False)


def make_folder(folder: Path) -> None:
    """For its owner alone."""
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        sync_folder(folder.parent)


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """A private file that did not exist, and is on the disk, with its name, when the block ends."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    sync_folder(path.parent)


def write_new(path: Path, content: Path | bytes) -> None:
    make_folder(path.parent)
    with new_file(path) as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            with content.open("rb") as source:
                shutil.copyfileobj(source, file)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network shares cannot flush a folder
                raise
        finally:
            os.close(handle)


def result_code(error: BaseException | None) -> int:
    """SQLite's primary code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def reporting() -> Iterator[None]:
    """Failures of the disk as `StorageError`, without the statement or its values, which may name a patient."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageError(DISK_FULL) from error
        where = f' at "{error.filename}"' if error.filename else ""
        raise StorageError(f"The disk failed{where}: {error.strerror or error}.") from error
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        code = result_code(cause)
        if code == sqlite3.SQLITE_FULL:
            raise StorageError(DISK_FULL) from None
        damaged = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        advice = "Restore a backup with `umbo restore`." if damaged else "Check the disk's free space and try again."
        raise StorageError(f"The database cannot be used: {cause}. {advice}") from None

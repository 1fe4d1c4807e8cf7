"""Why a record could not be read or changed. Unless the message says otherwise, nothing was changed."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from umbo.errors import UmboError
from umbo.language import N_, gettext

_DISK_FULL = N_("The disk is full, so this was not stored. Free some space and try again.")


class RecordError(UmboError):
    """A change that the rules do not allow, such as saving a visit without a patient."""


class NotFoundError(RecordError):
    """No such patient, visit or capture, or not any more."""


class ConflictError(RecordError):
    """Someone else changed the record since it was read. Read it again."""


class StorageError(RecordError):
    """The disk is full, or the data folder cannot be used."""


@contextmanager
def reporting() -> Iterator[None]:
    """Failures of the disk as `StorageError`, without the statement or its values, which may name a patient."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StorageError(gettext(_DISK_FULL)) from error
        cause = error.strerror or error
        if error.filename:
            raise StorageError(
                gettext('The disk failed at "%(filename)s": %(cause)s.', filename=error.filename, cause=cause)
            ) from error
        raise StorageError(gettext("The disk failed: %(cause)s.", cause=cause)) from error
    except (DBAPIError, sqlite3.Error) as error:
        fault = error.orig if isinstance(error, DBAPIError) else error
        if result_code(fault) == sqlite3.SQLITE_FULL:
            raise StorageError(gettext(_DISK_FULL)) from None
        if result_code(fault) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise StorageError(
                gettext("The database cannot be used: %(fault)s. Restore a backup with `umbo restore`.", fault=fault)
            ) from None
        raise StorageError(
            gettext("The database cannot be used: %(fault)s. Check the disk's free space and try again.", fault=fault)
        ) from None


def result_code(error: BaseException | None) -> int:
    """SQLite's primary code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF

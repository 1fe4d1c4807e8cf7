"""Read a zip that may be damaged. Whatever is wrong with its bytes raises `BadZipFile`, and nothing else does."""

import errno
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile


def open_zip(source: Path | IO[bytes]) -> ZipFile:
    with _reading_headers():
        return ZipFile(source)


@contextmanager
def open_member(archive: ZipFile, name: str) -> Iterator[IO[bytes]]:
    with _reading_headers():
        member = archive.open(name)
    try:
        with member:
            yield member
    except (EOFError, zlib.error) as error:
        raise BadZipFile(f'"{name}" cannot be unpacked') from error


@contextmanager
def _reading_headers() -> Iterator[None]:
    """zipfile's errors for a missing member, a wrong offset, an unknown method or password, and a garbled name."""
    try:
        yield
    except (KeyError, OverflowError, RuntimeError, ValueError) as error:
        raise BadZipFile(str(error)) from error
    except OSError as error:
        if error.errno != errno.EINVAL:  # an offset before the start of the file
            raise
        raise BadZipFile("a wrong offset") from error

"""Write results without losing anything, and open the zip files that Umbo wrote."""

import errno
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO
from zipfile import BadZipFile, ZipFile

from umbo.errors import UsageError


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A stream that takes the place of `path` once it is complete. Until then, an earlier file stays as it is."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def claim_folder(out: Path, names: Iterable[str], *, mark: str | Path, inputs: Iterable[Path | None] = ()) -> None:
    """Make a folder for results, before the work. `mark` is the file that shows it to hold earlier results.

    Those may be replaced, unless one of them is an input now.
    """
    given = [path for path in inputs if path and path.exists()]
    for written in (out / name for name in names):
        if written.exists() and (not (out / mark).exists() or any(map(written.samefile, given))):
            raise UsageError(f'The results would replace "{written}". Give --out another folder.')
    out.mkdir(parents=True, exist_ok=True)


def refuse_if_edited(path: Path) -> None:
    """A result that users may correct is replaced only while it is as `written_for_editing` left it."""
    record = _checksum_file(path)
    if path.is_file() and not (record.is_file() and record.read_bytes() == _checksum(path)):
        state = "has been edited since Umbo wrote it" if record.is_file() else "may hold your corrections"
        raise UsageError(f'"{path}" {state}, and the results would replace it. Give --out another folder.')


@contextmanager
def written_for_editing(path: Path) -> Iterator[None]:
    """Around the writing of such a result. It may also have been edited while the work ran."""
    refuse_if_edited(path)
    yield
    _checksum_file(path).write_bytes(_checksum(path))


def _checksum_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _checksum(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()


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

"""Write results without losing anything, keep files private, and open the zip files that Umbo wrote."""

import errno
import hashlib
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO
from zipfile import BadZipFile, ZipFile

from umbo.errors import UsageError
from umbo.language import gettext

FILE_MODE, FOLDER_MODE = 0o600, 0o700
"""What shows patients is for its owner alone."""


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
            raise UsageError(gettext('The results would replace "%(path)s". Give --out another folder.', path=written))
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


def private_folder(folder: Path) -> None:
    """Make it if need be. One that is there may serve other ends too, and keeps its mode."""
    if not folder.is_dir():
        folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        sync_folder(folder.parent)


def private_file(path: Path) -> Path:
    """The path of a private file that is now there to write to."""
    if not path.exists():
        path.touch(FILE_MODE)
    restrict(path)
    return path


def restrict(path: Path) -> None:
    """Make a file or a folder of Umbo's own private."""
    with suppress(OSError):  # a memory stick or a network share may have no modes
        path.chmod(FOLDER_MODE if path.is_dir() else FILE_MODE)


@contextmanager
def new_private_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that did not exist, and is on the disk, with its name, when the block ends."""
    private_folder(path.parent)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, FILE_MODE)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    sync_folder(path.parent)


def write_private_file(path: Path, content: Path | bytes) -> None:
    """A new one, with these bytes or as a copy of that file."""
    with new_private_file(path) as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            with content.open("rb") as source:
                shutil.copyfileobj(source, file)


def replace_private_file(path: Path, content: bytes) -> None:
    """Whole or not at all, and at no moment readable by others."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        write_private_file(draft, content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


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

"""Write results without losing anything: a file whole or not at all, and never over a file of the user's."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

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

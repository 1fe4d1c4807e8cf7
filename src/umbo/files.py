"""Write results without losing anything: a file whole or not at all, and never over a file of the user's."""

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

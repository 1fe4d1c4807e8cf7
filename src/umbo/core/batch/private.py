"""Results show patients, so only their owner may read them."""

from contextlib import suppress
from pathlib import Path

FILE_MODE = 0o600
FOLDER_MODE = 0o700


def private_file(path: Path) -> Path:
    """The path of a file that is now there to write to."""
    if not path.exists():
        path.touch(FILE_MODE)
    _restrict(path, FILE_MODE)
    return path


def private_folder(path: Path) -> None:
    path.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
    _restrict(path, FOLDER_MODE)


def _restrict(path: Path, mode: int) -> None:
    with suppress(OSError):  # a memory stick or a network share may have no modes
        path.chmod(mode)

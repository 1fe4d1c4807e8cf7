"""How a table that Umbo writes names a file."""

import os
from pathlib import Path


def seen_from(folder: Path, file: Path) -> str:
    """The way from a resolved folder to a file, or its whole path if it is on another drive. A link keeps its name."""
    whole = file.parent.resolve() / file.name
    return (Path(os.path.relpath(whole, folder)) if whole.drive == folder.drive else whole).as_posix()

"""Results that outlive a kill."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from umbo.io.files import written_whole


def key_of(*parts: object) -> str:
    """A file name that changes with any of the parts."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def remember(file: Path, text: str) -> None:
    with written_whole(file) as stream:
        stream.write(text.encode())


def remembered(file: Path, work: Callable[[], str]) -> str:
    """The text in `file`. The first time, it comes from `work`."""
    if not file.exists():
        remember(file, work())
    return file.read_text(encoding="utf-8")

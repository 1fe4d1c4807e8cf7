"""Results that outlive a kill."""

from collections.abc import Callable
from pathlib import Path


def remembered(file: Path, work: Callable[[], str]) -> str:
    """The text in `file`. The first time, it comes from `work`, and is written whole or not at all."""
    if not file.exists():
        partial = file.with_suffix(".partial")
        partial.write_text(work(), encoding="utf-8")
        partial.replace(file)
    return file.read_text(encoding="utf-8")

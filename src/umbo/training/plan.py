"""What `umbo train` is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class Scheme:
    """How ears are left out. `few-sites` leaves out sites in three folds at most, or else is `held-out`."""

    kind: Literal["held-out", "folds", "repeats", "sites", "few-sites"]
    count: int = 1
    share: float = 0.2
    """What `held-out` and `repeats` leave out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    data: tuple[Path, ...]
    out: Path
    recipe: str = "umbo"
    minutes: float | None = None
    seed: int = 0
    scheme: Scheme | None = None
    """None for the recipe's own."""
    findings: tuple[str, ...] = ()
    """Columns to learn besides those that are named for a condition or a drum feature."""
    exclude: tuple[str, ...] = ()
    """Classes to leave out."""
    use_test_split: bool = False
    not_ear: Path | None = None
    outlines: Path | None = None
    credits: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    """Values that replace the recipe's own."""
    keep_work: bool = False

    @property
    def work(self) -> Path:
        """Where a run keeps what it needs to resume."""
        return self.out.with_name(f"{self.out.name}.work")

    @property
    def report(self) -> Path:
        return self.out.with_name(f"{self.out.name}.report")

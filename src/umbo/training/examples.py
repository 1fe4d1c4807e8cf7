"""What a recipe learns from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from umbo.arrays import Floats
from umbo.training.inputs.outlines import Ellipse


@dataclass(frozen=True, slots=True)
class Example:
    path: Path
    label: str | None
    """None for a picture that is no ear, and for an ear of which only findings are known."""
    site: str
    """The clinic or camera; for a non-ear, its kind."""
    group: str
    """Shared by everything that must stay on one side of a split."""
    ellipses: tuple[Ellipse, ...] | None = None
    findings: Mapping[str, str] = field(default_factory=dict)
    """The findings and drum features that are labelled."""

    @property
    def is_ear(self) -> bool:
        return self.label is not None or bool(self.findings)


def evening_weights(examples: Sequence[Example]) -> Floats:
    """Weights under which each class at each site counts by the square root of its size."""
    sizes = Counter((example.site, example.label) for example in examples)
    return np.array([sizes[example.site, example.label] ** -0.5 for example in examples])


def weights_by_ear(examples: Sequence[Example]) -> Floats:
    """Many photos of one ear count for less each. Each class at each site keeps a mean weight of one."""
    photos = Counter(example.group for example in examples)
    weights = np.array([photos[example.group] ** -0.5 for example in examples])
    _, cells = np.unique([f"{example.site}/{example.label}" for example in examples], return_inverse=True)
    return weights * (np.bincount(cells) / np.bincount(cells, weights))[cells]

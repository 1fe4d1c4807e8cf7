"""Where each class's training ears lie among a model's vectors. That tells an unfamiliar ear from a typical one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from umbo.arrays import Floats, Mask
from umbo.core.model.file import ModelError, ModelFile

_MEANS, _CENTRE, _SPREAD = _NAMES = ("known.means", "known.centre", "known.spread")
_A_FEW = 5


@dataclass(frozen=True, slots=True)
class KnownEars:
    means: Floats
    """Diagnoses x width."""
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, vectors: Floats, has_class: Mask) -> Self:
        """`has_class` is ears x diagnoses."""
        spread = vectors.std(axis=0)
        means = has_class.T @ vectors / has_class.sum(axis=0).clip(1)[:, None]
        return cls(means, vectors.mean(axis=0), spread + 0.05 * spread.mean() + 1e-6)

    @classmethod
    def in_file(cls, file: ModelFile) -> Self | None:
        if file.arrays.keys().isdisjoint(_NAMES):
            return None
        means, centre, spread = (file.arrays.get(name, np.empty(0)) for name in _NAMES)
        if centre.ndim != 1 or means.shape != (len(file.card.classes), *spread.shape) or not (spread > 0).all():
            raise ModelError("The model's known ears do not fit its classes.")
        return cls(means, centre, spread)

    def with_more(self, vectors: Floats, has_class: Mask) -> Self:
        """A clinic's ears count as much as all the old ones, once they are many. New classes come last."""
        counts = has_class.sum(axis=0)[:, None]
        theirs = has_class.T @ vectors / counts.clip(1)
        old = np.concatenate([self.means, theirs[len(self.means) :]])
        return replace(self, means=old + (theirs - old) * counts / (2 * counts + _A_FEW))

    @property
    def arrays(self) -> Mapping[str, Floats]:
        return {_MEANS: self.means.astype("f4"), _CENTRE: self.centre.astype("f4"), _SPREAD: self.spread.astype("f4")}

    def familiarity(self, vector: Floats, diagnosis: int) -> float:
        """The cosine between an ear's departure from all known ears and that of the diagnosis."""
        if not vector.shape == self.centre.shape == self.spread.shape:
            raise ModelError("The model's known ears do not fit its encoder.")
        own, typical = ((one - self.centre) / self.spread.astype(float) for one in (vector, self.means[diagnosis]))
        return round(float((own * typical).sum() / np.sqrt((own**2).sum() * (typical**2).sum() + 1e-12)), 3)

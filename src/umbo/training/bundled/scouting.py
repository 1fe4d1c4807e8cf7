"""Fit the arrays with which a scout measures familiarity and likeness."""

import numpy as np
from scipy.linalg import eigh
from sklearn.cluster import KMeans

from umbo.arrays import Floats, Integers
from umbo.model.scout import appearance, unit
from umbo.training.bundled.bank import Bank
from umbo.training.bundled.summary import Summary

_KINDS_OF_EAR = 600
_LIKENESS_WIDTH = 128


def fit_scout(summary: Summary, bank: Bank, seed: int) -> dict[str, Floats]:
    textures = np.stack([bank.inputs[row].astype(np.float32).mean(axis=(0, 1)) for row in summary.rows])
    kinds = KMeans(min(_KINDS_OF_EAR, len(textures) // 4 + 1), max_iter=10, random_state=seed).fit(unit(textures))
    features = appearance(textures, summary.vectors).astype(np.float64)
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    arrays = {
        "scout.ears": unit(kinds.cluster_centers_),
        "scout.centre": centre,
        "scout.likeness": _likeness((features - centre) / spread, bank.owner[summary.rows]) / spread,
    }
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def _likeness(standard: Floats, owner: Integers) -> Floats:
    """The directions in which photos differ from each other, and shots of one photo do not."""
    total = standard.T @ standard / len(standard)
    changes = np.diff(standard, axis=0)[np.diff(owner) == 0]
    within = changes.T @ changes / (2 * max(1, len(changes))) + 0.1 * np.eye(len(total))
    ratios, directions = eigh(total, within)
    return (directions[:, -_LIKENESS_WIDTH:] / ratios[-_LIKENESS_WIDTH:].clip(1e-6) ** 0.25).T

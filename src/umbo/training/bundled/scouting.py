"""Fit the arrays with which a scout measures familiarity and likeness."""

import numpy as np
import torch
from scipy.linalg import eigh
from sklearn.cluster import KMeans

from umbo.arrays import Floats, Integers
from umbo.model.scout import appearance, unit
from umbo.training.bundled.lessons import Lessons
from umbo.training.bundled.network import Network
from umbo.training.networks.hardware import mixed_precision

_KINDS_OF_EAR = 600
_LIKENESS_WIDTH = 128
_SHOTS_A_PHOTO = 3
_MOST_SHOTS = 4500


def fit_scout(network: Network, lessons: Lessons, seed: int) -> dict[str, Floats]:
    bank, rows = lessons.bank, _sample(lessons)
    with torch.inference_mode(), mixed_precision("cpu"):
        vectors = np.concatenate([network(inputs).vector.float().numpy() for inputs in lessons.inputs(rows)])
    textures = np.stack([bank.inputs[row].astype(np.float32).mean(axis=(0, 1)) for row in rows])
    kinds = KMeans(min(_KINDS_OF_EAR, len(textures) // 4 + 1), max_iter=10, random_state=seed).fit(unit(textures))
    features = appearance(textures, vectors).astype(np.float64)
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    arrays = {
        "scout.ears": unit(kinds.cluster_centers_),
        "scout.centre": centre,
        "scout.likeness": _likeness((features - centre) / spread, bank.owner[rows]) / spread,
    }
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def _sample(lessons: Lessons) -> Integers:
    """Rows of the bank, with the shots of a photo next to each other."""
    rows, owner = lessons.labelled, lessons.bank.owner
    rank = np.arange(len(rows)) - np.searchsorted(owner[rows], owner[rows])
    rows = rows[rank < _SHOTS_A_PHOTO]
    if len(rows) <= _MOST_SHOTS:
        return rows
    photos = np.unique(owner[rows])
    kept = photos[np.linspace(0, len(photos) - 1, len(photos) * _MOST_SHOTS // len(rows)).astype(int)]
    return rows[np.isin(owner[rows], kept)]


def _likeness(standard: Floats, owner: Integers) -> Floats:
    """The directions in which photos differ from each other, and shots of one photo do not."""
    total = standard.T @ standard / len(standard)
    changes = np.diff(standard, axis=0)[np.diff(owner) == 0]
    within = changes.T @ changes / (2 * max(1, len(changes))) + 0.1 * np.eye(len(total))
    ratios, directions = eigh(total, within)
    return (directions[:, -_LIKENESS_WIDTH:] / ratios[-_LIKENESS_WIDTH:].clip(1e-6) ** 0.25).T

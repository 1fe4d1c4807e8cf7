"""Move a linear head towards a clinic's cases, and no further than they justify."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from umbo.arrays import Floats

_STIFFNESS = 0.02
_STAND_INS = 40  # for each class that the clinic has no case of
_STAND_IN_WEIGHT = 0.3  # of all stand-ins together, against all cases together


@dataclass(frozen=True, slots=True)
class Head:
    classes: tuple[str, ...]
    weights: Floats
    bias: Floats
    means: Floats
    """Each class's typical vector."""

    def logits(self, vectors: Floats) -> Floats:
        return vectors @ self.weights.T + self.bias

    def with_classes(self, new: Sequence[str]) -> "Head":
        """New classes start out unlikely everywhere."""

        def extended(array: Floats, shift: float = 0) -> Floats:
            return np.concatenate([array, np.repeat(array.mean(axis=0, keepdims=True) + shift, len(new), axis=0)])

        return Head((*self.classes, *new), extended(self.weights), extended(self.bias, -1), extended(self.means))


def refit(head: Head, vectors: Floats, labels: Sequence[str], weights: Floats, *, known: int) -> Head:
    """The first `known` classes of `head` are the ones that it was trained on."""
    targets = np.array([head.classes.index(label) for label in labels])
    # Rare classes count for more, so that a clinic's many normal ears do not make everything normal.
    weights = weights / np.sqrt(np.bincount(targets, weights)[targets])
    weights *= len(weights) / weights.sum()
    means = _means_on_this_camera(head, vectors, targets, known)
    stand_ins, their_targets = _stand_ins(means, vectors, targets, known)
    their_weights = np.full(len(stand_ins), _STAND_IN_WEIGHT * len(vectors) / max(1, len(stand_ins)))
    change, shift = _best_change(
        head,
        np.concatenate([vectors, stand_ins]),
        np.concatenate([targets, their_targets]),
        np.concatenate([weights, their_weights]),
    )
    return Head(head.classes, head.weights + change, head.bias + shift, means)


def _means_on_this_camera(head: Head, vectors: Floats, targets: Floats, known: int) -> Floats:
    """A camera shifts all classes alike, which places the ones that the clinic has not seen."""
    familiar = targets < known
    means = head.means + ((vectors - head.means[targets])[familiar].mean(axis=0) if familiar.any() else 0)
    for target in np.unique(targets):
        means[target] = vectors[targets == target].mean(axis=0)
    return means


def _stand_ins(means: Floats, vectors: Floats, targets: Floats, known: int) -> tuple[Floats, Floats]:
    """Synthetic cases of the absent classes. Without them, the fit would learn that those never occur."""
    their_targets = np.repeat(np.setdiff1d(np.arange(known), targets), _STAND_INS)
    variations = np.random.default_rng(0).choice(vectors - means[targets], len(their_targets))
    return means[their_targets] + variations, their_targets


def _best_change(head: Head, vectors: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Logistic regression on top of the old head, with a penalty on the change."""
    centre = np.average(vectors, axis=0, weights=weights)
    scale = np.linalg.norm(vectors - centre, axis=1).mean() + 1e-6
    design = np.column_stack([(vectors - centre) / scale, np.full(len(vectors), 0.3)])
    before, wanted = head.logits(vectors), np.eye(len(head.classes))[targets]

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(len(head.classes), -1)
        logs = log_softmax(before + design @ change.T, axis=1)
        loss = -weights @ (wanted * logs).sum(axis=1) + _STIFFNESS / 2 * flat @ flat
        return loss, ((weights[:, None] * (np.exp(logs) - wanted)).T @ design + _STIFFNESS * change).ravel()

    start = np.zeros(len(head.classes) * design.shape[1])
    with threadpool_limits(1, "blas"):  # NumPy's threads and SciPy's would spin against each other at every step
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6)
    change = best.x.reshape(len(head.classes), -1)
    slope = change[:, :-1] / scale
    return slope, change[:, -1] * design[0, -1] - slope @ centre

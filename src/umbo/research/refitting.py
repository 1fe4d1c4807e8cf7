"""Refit a linear head to a few new cases, without losing the classes that they lack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from umbo.arrays import Floats, Integers
from umbo.core.model.model import softmax

_STIFFNESS = 0.05
_AGAINST_ABSENT = 0.02  # the share of a case's weight that goes to winning against classes without a case


@dataclass(frozen=True, slots=True)
class LinearLayer:
    classes: tuple[str, ...]
    weights: Floats
    bias: Floats

    def logits(self, vectors: Floats) -> Floats:
        return vectors @ self.weights.T + self.bias

    def with_classes(self, new: Sequence[str]) -> "LinearLayer":
        """New classes start out unlikely everywhere."""

        def extended(array: Floats, shift: float = 0) -> Floats:
            return np.concatenate([array, np.repeat(array.mean(axis=0, keepdims=True) + shift, len(new), axis=0)])

        return LinearLayer((*self.classes, *new), extended(self.weights), extended(self.bias, -1))


def refit(head: LinearLayer, vectors: Floats, labels: Sequence[str], weights: Floats, *, known: int) -> LinearLayer:
    """The first `known` classes of `head` are the ones that it was trained on.

    The cases teach it to tell their own classes apart. That the others are absent says little, and a fit that
    counted it in full would learn that they never occur. Only a new class has to win against them too.
    """
    targets = np.array([head.classes.index(label) for label in labels])
    # Rare classes count for more, so that a clinic's many normal ears do not make everything normal.
    weights = weights / np.sqrt(np.bincount(targets, weights)[targets])
    weights *= len(weights) / weights.sum()
    centre = np.average(vectors, axis=0, weights=weights)
    scale = np.linalg.norm(vectors - centre, axis=1).mean() + 1e-6
    design = np.column_stack([(vectors - centre) / scale, np.full(len(vectors), 0.3)])
    against_absent = np.where(targets < known, _AGAINST_ABSENT, 1.0)
    change = _best_change(head.logits(vectors), design, targets, weights, against_absent)
    slope = change[:, :-1] / scale
    return LinearLayer(head.classes, head.weights + slope, head.bias + change[:, -1] * design[0, -1] - slope @ centre)


def _best_change(before: Floats, design: Floats, targets: Integers, weights: Floats, against_absent: Floats) -> Floats:
    """Logistic regression on top of the old logits, with a penalty on the change. Absent classes get none."""
    wanted = np.eye(before.shape[1])[targets]
    present = np.isin(np.arange(before.shape[1]), targets)
    shares = np.stack([against_absent, 1 - against_absent]) * weights

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(len(present), -1)
        logits = before + design @ change.T
        contests = np.stack([logits, np.where(present, logits, -np.inf)])
        loss = (shares * (logsumexp(contests, axis=2) - (wanted * logits).sum(axis=1))).sum()
        errors = (shares[..., None] * (softmax(contests) - wanted)).sum(axis=0) * present
        return loss + _STIFFNESS / 2 * flat @ flat, (errors.T @ design + _STIFFNESS * change).ravel()

    start = np.zeros(len(present) * design.shape[1])
    with threadpool_limits(1, "blas"):  # NumPy's threads and SciPy's would spin against each other at every step
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6)
    return best.x.reshape(len(present), -1)

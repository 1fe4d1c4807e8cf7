"""The paper's measures: one class against the rest, averaged over the classes that occur."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from umbo.arrays import Floats, Integers
from umbo.stats.bootstrap import Bootstrap
from umbo.stats.classification import confusion
from umbo.stats.roc import auc


class Scores(NamedTuple):
    one_vs_rest_accuracy: float
    """What the paper calls accuracy. With four classes it has half the errors of plain accuracy."""
    sensitivity: float
    specificity: float
    ppv: float
    auc: float
    accuracy: float


def scores_of(labels: Integers, probabilities: Floats) -> Scores:
    """Needs labels of two classes or more. A class that is never predicted has a PPV of zero."""
    counts, classes = confusion(labels, probabilities.argmax(axis=1), probabilities.shape[1]), np.unique(labels)
    right, have, called = counts.diagonal()[classes], counts.sum(axis=1)[classes], counts.sum(axis=0)[classes]
    as_they_are = Bootstrap(np.arange(len(labels)), draws=0)
    by_class = (
        1 - (have + called - 2 * right) / len(labels),
        right / have,
        1 - (called - right) / (len(labels) - have),
        right / np.maximum(called, 1),
        [auc(labels == label, probabilities[:, label], as_they_are)[0] for label in classes],
    )
    return Scores._make([*np.mean(by_class, axis=1).tolist(), float(right.sum() / len(labels))])


def mean_scores(splits: Sequence[Scores]) -> Scores:
    return Scores._make(np.mean(splits, axis=0).tolist())

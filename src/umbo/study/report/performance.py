"""Accuracy, Dice, sensitivity, specificity, PPV and NPV of the model, or of some readers in one round."""

from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats, Integers, Mask
from umbo.stats.classification import NO_ANSWER, one_hot
from umbo.stats.crossed import CrossedBootstrap, CrossedEstimate
from umbo.stats.intervals import macro_mean, ratio

METRICS = ("accuracy", "dice", "sensitivity", "specificity", "ppv", "npv")
SCORED, RIGHT, _ANSWERED = range(3)
"""The first columns of a tally."""


@dataclass(frozen=True, slots=True)
class Metrics:
    accuracy: CrossedEstimate | None
    dice: CrossedEstimate | None
    sensitivity: CrossedEstimate | None
    specificity: CrossedEstimate | None
    ppv: CrossedEstimate | None
    npv: CrossedEstimate | None


@dataclass(frozen=True, slots=True)
class Performance(Metrics):
    """With several classes, accuracy is the share of right answers and the rest are macro means."""

    n: int
    classes: dict[str, Metrics]
    """Each against the rest. Empty where one class is scored, as for a finding."""


def tally(truth: Integers, answer: Integers, shown: Mask, k: int) -> Mask:
    """Answers x columns, whose sums `performance_of` takes. A blank is no true positive or true negative."""
    answered = answer != NO_ANSWER
    has, called = one_hot(truth, k), one_hot(answer, k)
    overall = np.column_stack([shown, answer == truth, answered])
    columns = np.hstack([overall, has, called, has & called, ~has & ~called & answered[:, None]])
    return columns & (shown & (truth != NO_ANSWER))[:, None]


def performance_of(sums: Floats, classes: tuple[str, ...], bootstrap: CrossedBootstrap) -> Performance:
    """From views x the columns of a tally."""
    n, answered = sums[:, [SCORED]], sums[:, [_ANSWERED]]
    has, called, tp, tn = np.hsplit(sums[:, _ANSWERED + 1 :], 4)
    fractions = {
        "accuracy": (tp + tn, np.broadcast_to(n, tp.shape)),
        "dice": (2 * tp, has + called),
        "sensitivity": (tp, has),
        "specificity": (tn, n - has),
        "ppv": (tp, called),
        "npv": (tn, answered - called),
    }
    each = {
        name: {metric: bootstrap.share(above[:, at], below[:, at]) for metric, (above, below) in fractions.items()}
        for at, name in enumerate(classes)
    }
    accuracy, count = bootstrap.share(sums[:, RIGHT], n[:, 0]), round(n[0, 0])
    if len(classes) == 1:
        return Performance(**each[classes[0]] | {"accuracy": accuracy}, n=count, classes={})

    def macro(metric: str) -> CrossedEstimate | None:
        rates = ratio(*fractions[metric])
        # A class that is never called has no PPV. To leave it out of the mean would reward that.
        rates = np.nan_to_num(rates) if metric in ("ppv", "npv") else rates
        return bootstrap.estimate(macro_mean(np.where(has > 0, rates, np.nan)), n[:, 0])

    by_class = {name: Metrics(**metrics) for name, metrics in each.items()}
    return Performance(accuracy, **{metric: macro(metric) for metric in METRICS[1:]}, n=count, classes=by_class)

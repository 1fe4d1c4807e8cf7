"""Generalised estimating equations for two shares whose trials come in clusters.

The model is logistic, with one two-level factor and an independence working correlation, so it has a closed form.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from umbo.arrays import Floats
from umbo.stats.intervals import Estimate, Z, two_sided_p

_NO_VARIANCE = 1e-20


@dataclass(frozen=True, slots=True)
class Gee:
    p: float
    test: Literal["wald", "score"]
    odds_ratio: Estimate | None
    """The second side's odds over the first's. None where Wald's test does not exist."""


def gee(hits: Floats, trials: Floats) -> Gee | None:
    """From two sides x clusters. None unless each side has two clusters.

    Wald's test with the sandwich variance, as statsmodels gives it. A side that always or never hits has infinite log
    odds, and then the generalised score test stands in.
    """
    if np.count_nonzero(trials, axis=1).min() < 2:
        return None
    sizes = trials.sum(axis=1, keepdims=True)
    shares = hits.sum(axis=1, keepdims=True) / sizes
    if ((shares > 0) & (shares < 1)).all():
        influence = (hits - trials * shares) / (sizes * shares * (1 - shares))
        if (variance := np.square(influence[1] - influence[0]).sum()) > _NO_VARIANCE:
            first, second = np.log(shares / (1 - shares)).ravel().tolist()
            effect, error = second - first, math.sqrt(variance)
            odds_ratio = Estimate(*(math.exp(effect + step * error) for step in (0, -Z, Z)))
            return Gee(two_sided_p(effect / error), "wald", odds_ratio)
    residuals = (hits - trials * hits.sum() / sizes.sum()) / sizes
    scores = residuals[1] - residuals[0]
    variance = np.square(scores).sum()
    return Gee(two_sided_p(scores.sum() / math.sqrt(variance)) if variance > _NO_VARIANCE else 1.0, "score", None)

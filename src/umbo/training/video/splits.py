"""Shaikh et al.'s intervals from repeated splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from umbo.training.figures import spread_of


def over_splits(splits: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each figure's spread, and the 95% interval of its mean, which is too narrow as the splits share most ears."""
    spread = spread_of(splits)
    for name, summary in spread.items():
        values = [split[name] for split in splits if name in split]
        if len(values) > 1:
            half = stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5
            summary["interval_of_mean"] = (np.mean(values) + np.array([-half, half])).clip(0, 1).round(3).tolist()
    return spread

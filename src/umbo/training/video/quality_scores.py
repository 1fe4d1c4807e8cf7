"""Test the quality filter on recordings that it has not learned from."""

from dataclasses import asdict
from typing import Any

import numpy as np

from umbo.arrays import Integers, Mask
from umbo.errors import UmboError
from umbo.stats.bootstrap import Bootstrap

_TEST_SHARE = 0.2


def left_out(groups: Integers, accepted: Mask, seed: int) -> Mask:
    """A fifth of the groups, but never the last one to teach a verdict."""
    teaching: list[set[int]] = [set(groups[accepted == verdict].tolist()) for verdict in (True, False)]
    order, chosen = np.random.default_rng(seed).permutation(np.unique(groups)).tolist(), set[int]()
    for group in order:
        if len(chosen) < max(1, round(_TEST_SHARE * len(order))) and all(own - chosen - {group} for own in teaching):
            chosen.add(group)
    if not chosen:
        raise UmboError("The quality labels cover too few different ears to test a filter on any. Add recordings.")
    return np.isin(groups, list(chosen))


def scored(is_bad: Mask, rejected: Mask, recordings: Integers, groups: Integers, most: float) -> dict[str, Any]:
    """For each frame's verdict, and for each recording's prompt to retake. To reject counts as positive."""
    _, first, own, sizes = np.unique(recordings, return_index=True, return_inverse=True, return_counts=True)
    needs_retake, prompted = (np.bincount(own, frames) / sizes >= most for frames in (is_bad, rejected))
    return {"frames": _rates(is_bad, rejected, groups), "recordings": _rates(needs_retake, prompted, groups[first])}


def _rates(truth: Mask, called: Mask, groups: Integers) -> dict[str, Any]:
    bootstrap = Bootstrap(groups)
    rates = {"sensitivity": bootstrap.share(called, truth), "specificity": bootstrap.share(~called, ~truth)}
    return {"n": len(truth), "bad": int(truth.sum())} | {name: rate and asdict(rate) for name, rate in rates.items()}

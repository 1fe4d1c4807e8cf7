"""Differences in accuracy between the rounds, and between groups."""

from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats
from umbo.stats.crossed import CrossedBootstrap, CrossedEstimate
from umbo.stats.gee import Gee, gee
from umbo.stats.intervals import ratio
from umbo.study.report.advice import Event
from umbo.study.report.performance import RIGHT, SCORED


@dataclass(frozen=True, slots=True)
class BetweenRounds:
    """On the cases that a reader read twice, so that a reader who drops out does not pass for a change."""

    group: str | None
    assessments: int
    stayed_right: int
    corrected: int
    spoiled: int
    stayed_wrong: int
    difference: CrossedEstimate | None
    """Aided minus unaided."""
    gee: Gee | None


@dataclass(frozen=True, slots=True)
class BetweenGroups:
    round: str
    group: str
    other: str
    difference: CrossedEstimate | None
    """The group minus the other."""
    gee: Gee | None


def between_rounds(group: str | None, events: Floats, bootstrap: CrossedBootstrap) -> BetweenRounds:
    columns = events[:, [Event.PAIRED, Event.STAYED_RIGHT, Event.CORRECTED, Event.SPOILED]]
    paired, stayed, corrected, spoiled = columns.T
    n, *counts = columns[0].astype(int).tolist()
    difference, test = _compared((stayed + spoiled, stayed + corrected), (paired, paired), bootstrap)
    return BetweenRounds(group, n, counts[0], counts[1], counts[2], n - sum(counts), difference, test)


def between_groups(in_round: str, tallies: dict[str, Floats], bootstrap: CrossedBootstrap) -> BetweenGroups:
    """From the summed tallies of two groups."""
    (group, own), (other, others) = tallies.items()
    compared = _compared((others[:, RIGHT], own[:, RIGHT]), (others[:, SCORED], own[:, SCORED]), bootstrap)
    return BetweenGroups(in_round, group, other, *compared)


def _compared(
    right: tuple[Floats, Floats], scored: tuple[Floats, Floats], bootstrap: CrossedBootstrap
) -> tuple[CrossedEstimate | None, Gee | None]:
    """The second side against the first."""
    difference = ratio(right[1], scored[1]) - ratio(right[0], scored[0])
    hits, trials = (np.array([bootstrap.by_case(side) for side in sides]) for sides in (right, scored))
    return bootstrap.estimate(difference, *scored, lowest=-1), gee(hits, trials)

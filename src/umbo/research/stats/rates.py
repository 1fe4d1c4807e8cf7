"""Sensitivity, specificity, PPV, NPV and their kin, each defined once."""

from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats, Mask
from umbo.research.stats.intervals import Bootstrap, Estimate, macro_mean, percentile, ratio


@dataclass(frozen=True, slots=True)
class Counts:
    """The two-by-two table of each class against the rest. The last axis is the class.

    The arrays hold single cases, or any sums of them. A case with no answer is neither `called` nor `cleared`.
    """

    n: Floats
    has: Floats
    called: Floats
    cleared: Floats
    tp: Floats
    tn: Floats

    @classmethod
    def of_cases(cls, has: Mask, called: Mask, among: Mask | None = None) -> "Counts":
        """`among` marks the cells that have a label, when not all do."""
        among = np.ones_like(has) if among is None else among
        return cls(*(among & cells for cells in (among, has, called, ~called, has & called, ~has & ~called)))

    def fractions(self) -> dict[str, tuple[Floats, Floats]]:
        """Each rate's numerator and denominator."""
        n, has, called, cleared, tp, tn = (np.asarray(one, float) for one in self.columns())
        return {
            "sensitivity": (tp, has),
            "specificity": (tn, n - has),
            "ppv": (tp, called),
            "npv": (tn, cleared),
            "dice": (2 * tp, has + called),
            "accuracy": (tp + tn, n),
        }

    def macro(self) -> dict[str, Floats]:
        """From samples x classes, each rate's unweighted mean over the classes that some case has."""
        each = {name: ratio(*fraction) for name, fraction in self.fractions().items()}
        each["balanced_accuracy"] = (each["sensitivity"] + each["specificity"]) / 2
        # A class that is never called has no PPV. To leave it out of the mean would reward that.
        each |= {name: np.nan_to_num(each[name]) for name in ("ppv", "npv")}
        return {name: macro_mean(np.where(self.has > 0, rate, np.nan)) for name, rate in each.items()}

    def columns(self) -> tuple[Floats, ...]:
        return self.n, self.has, self.called, self.cleared, self.tp, self.tn


@dataclass(frozen=True, slots=True)
class Rates:
    sensitivity: Estimate | None
    specificity: Estimate | None
    ppv: Estimate | None
    npv: Estimate | None
    dice: Estimate | None
    one_vs_rest_accuracy: Estimate | None
    one_vs_rest_balanced_accuracy: Estimate | None


def rates(has: Mask, called: Mask, bootstrap: Bootstrap, among: Mask | None = None) -> tuple[list[Rates], Rates]:
    """With intervals: the rates of each column of cases x classes, and their macro means."""
    cases = Counts.of_cases(has, called, among)
    sums = Counts(*np.hsplit(bootstrap.totals(np.hstack(cases.columns())), 6))
    of_cases, of_sums = cases.fractions(), sums.fractions()

    def shares(name: str) -> list[Estimate | None]:
        return bootstrap.shares(*(cells > 0 for cells in of_cases[name]))

    balanced = (ratio(*of_sums["sensitivity"]) + ratio(*of_sums["specificity"])) / 2
    each = map(
        Rates,
        *map(shares, ("sensitivity", "specificity", "ppv", "npv")),
        map(percentile, ratio(*of_sums["dice"]).T),
        shares("accuracy"),
        map(percentile, balanced.T),
    )
    return list(each), Rates(*map(percentile, sums.macro().values()))


def binary_rates(has: Mask, called: Mask) -> dict[str, float]:
    """Without intervals, for one class. A rate with nothing to divide by is left out."""
    fractions = Counts.of_cases(has, called).fractions()
    return {name: float(above.sum() / below.sum()) for name, (above, below) in fractions.items() if below.any()}


def macro_rates(has: Mask, called: Mask) -> dict[str, float]:
    """Without intervals, from cases x classes. Its `accuracy` is one against the rest."""
    sums = Counts(*(cells.sum(axis=0, keepdims=True) for cells in Counts.of_cases(has, called).columns()))
    return {name: float(rate[0]) for name, rate in sums.macro().items()}

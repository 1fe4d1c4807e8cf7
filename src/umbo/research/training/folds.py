"""Choose what to leave out. A patient or an ear is never on two sides."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from umbo.arrays import Integers
from umbo.errors import UmboError
from umbo.research.datasets.splitting import assign_folds, hold_out
from umbo.research.training.plan import Scheme
from umbo.research.training.recipe import Example

_FEW_SITES = 3


@dataclass(frozen=True, slots=True)
class Fold:
    """Rows. What is neither left out nor for validation is for training."""

    name: str
    left_out: Integers
    validation_rows: Integers = field(default_factory=lambda: np.empty(0, int))

    def train_rows(self, count: int) -> Integers:
        return np.setdiff1d(np.arange(count), np.concatenate([self.left_out, self.validation_rows]))


NO_FOLD = Fold("everything", np.empty(0, int))


def folds_of(examples: Sequence[Example], scheme: Scheme, seed: int) -> list[Fold]:
    """Kinds of non-ear are left out whole, as sites are."""
    folds = _of_ears(examples, scheme, seed)
    if not all(_can_be_scored(fold, examples) for fold in folds):
        raise UmboError(
            "The pictures show too few different ears to hold any out. "
            f"Each class needs at least {scheme.count if scheme.kind == 'folds' else 2}, of different patients."
        )
    kinds = sorted({example.site for example in examples if not example.is_ear})
    stride = max(len(folds), _FEW_SITES)
    not_ears = [
        [row for row, one in enumerate(examples) if not one.is_ear and one.site in kinds[at::stride]]
        for at in range(len(folds))
    ]
    return [
        replace(fold, left_out=np.union1d(fold.left_out, np.array(rows, int)))
        for fold, rows in zip(folds, not_ears, strict=True)
    ]


def with_validation(fold: Fold, examples: Sequence[Example], share: float, seed: int) -> Fold:
    return (
        replace(fold, validation_rows=_held_out(examples, fold.train_rows(len(examples)), share, seed))
        if share
        else fold
    )


def validated_by_the_next(folds: Sequence[Fold]) -> list[Fold]:
    """Of five folds, three train, one validates and one tests, each in turn."""
    return [replace(fold, validation_rows=folds[(at + 1) % len(folds)].left_out) for at, fold in enumerate(folds)]


def _of_ears(examples: Sequence[Example], scheme: Scheme, seed: int) -> list[Fold]:
    rows = np.arange(len(examples))
    if scheme.kind == "folds":
        ears, labels, groups = _ears_among(examples, rows)
        findings = [examples[row].findings.items() for row in ears]
        numbers = assign_folds(labels, groups, scheme.count, strata=findings, seed=seed)
        return [Fold(f"fold {at + 1}", ears[numbers == at]) for at in range(scheme.count)]
    if scheme.kind == "repeats":
        seeds = np.random.SeedSequence(seed).generate_state(scheme.count).tolist()
        return [Fold(f"split {at + 1}", _held_out(examples, rows, scheme.share, own)) for at, own in enumerate(seeds)]
    if scheme.kind != "held-out" and (folds := _by_site(examples, scheme, seed)):
        return folds
    if scheme.kind == "sites":
        raise UmboError(
            "Leaving out a site needs two sites that share two classes. "
            "Give one DATA for each site, or a table with a site column."
        )
    return [Fold("held-out", _held_out(examples, rows, scheme.share, seed))]


def _held_out(examples: Sequence[Example], rows: Integers, share: float, seed: int) -> Integers:
    rows, labels, groups = _ears_among(examples, rows)
    return rows[hold_out(labels, groups, share, seed=seed)]


def _ears_among(examples: Sequence[Example], rows: Integers) -> tuple[Integers, list[str | None], list[str]]:
    """Their rows, labels and groups."""
    ears = np.array([row for row in rows if examples[row].is_ear], int)
    return ears, [examples[row].label for row in ears], [examples[row].group for row in ears]


def _by_site(examples: Sequence[Example], scheme: Scheme, seed: int) -> list[Fold]:
    def at_sites(sites: Collection[str]) -> Integers:
        groups = {e.group for e in examples if e.is_ear and e.site in sites}
        return np.flatnonzero([e.group in groups for e in examples])

    sites = sorted({example.site for example in examples if example.label} - set(scheme.own_sites))
    count = min(len(sites), _FEW_SITES) if scheme.kind == "few-sites" else len(sites)
    folds = [Fold("+".join(sites[start::count]), at_sites(sites[start::count])) for start in range(count)]
    if scheme.own_sites and folds:
        own, labels, groups = _ears_among(examples, at_sites(scheme.own_sites))
        dealt = assign_folds(labels, groups, count, strata=[[examples[row].site] for row in own], seed=seed)
        folds = [replace(fold, left_out=np.union1d(fold.left_out, own[dealt == at])) for at, fold in enumerate(folds)]
        folds.append(Fold("+".join(scheme.own_sites), own))
    return [fold for fold in folds if _can_be_scored(fold, examples)]


def _can_be_scored(fold: Fold, examples: Sequence[Example]) -> bool:
    trained, tested = (
        {examples[row].label for row in rows} for rows in (fold.train_rows(len(examples)), fold.left_out)
    )
    return len(trained & tested - {None}) >= 2

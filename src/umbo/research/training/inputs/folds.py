"""Choose what to leave out. A patient or an ear is never on two sides."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from umbo.arrays import Integers
from umbo.errors import UmboError
from umbo.research.training.plan import Scheme
from umbo.research.training.recipe import Example

_FEW_SITES = 3


@dataclass(frozen=True, slots=True)
class Fold:
    """Rows. What is neither left out nor validation is taught."""

    name: str
    left_out: Integers
    validation: Integers = field(default_factory=lambda: np.empty(0, int))

    def taught(self, count: int) -> Integers:
        return np.setdiff1d(np.arange(count), np.concatenate([self.left_out, self.validation]))


EVERYTHING = Fold("everything", np.empty(0, int))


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
    return replace(fold, validation=held_out(examples, fold.taught(len(examples)), share, seed)) if share else fold


def validated_by_the_next(folds: Sequence[Fold]) -> list[Fold]:
    """Of five folds, three teach, one validates and one tests, each in turn."""
    return [replace(fold, validation=folds[(at + 1) % len(folds)].left_out) for at, fold in enumerate(folds)]


def deal(examples: Sequence[Example], rows: Integers, count: int, seed: int) -> list[Integers]:
    """`count` parts of whole groups. The largest go first, each to the part that has least of its classes."""
    rng = np.random.default_rng(seed)
    groups = _groups(examples, rows)
    dealt: list[Counter[object]] = [Counter() for _ in range(count)]
    parts: list[list[int]] = [[] for _ in range(count)]
    for group in sorted((groups[at] for at in rng.permutation(len(groups))), key=len, reverse=True):
        kinds = [kind for row in group for kind in (examples[row].label, *examples[row].findings.items())]
        labels = [examples[row].label for row in group]
        crowding = [(sum(has[x] for x in labels), sum(1 - 1 / (1 + has[x]) for x in kinds)) for has in dealt]
        chosen = min(rng.permutation(count).tolist(), key=lambda at: (*crowding[at], len(parts[at])))
        dealt[chosen].update(kinds)
        parts[chosen] += group
    return [np.array(sorted(part), int) for part in parts]


def held_out(examples: Sequence[Example], rows: Integers, share: float, seed: int) -> Integers:
    """That share of each class's groups: at least one, and never its last."""
    rng = np.random.default_rng(seed)
    rarity = Counter(examples[row].label for row in rows)
    by_class = defaultdict(list)
    for group in _groups(examples, rows):
        by_class[min((examples[row].label for row in group), key=rarity.__getitem__)].append(group)
    chosen = []
    for groups in by_class.values():
        count = min(len(groups) - 1, max(1, round(share * len(groups))))
        chosen += [row for at in rng.permutation(len(groups))[:count] for row in groups[at]]
    return np.array(sorted(chosen), int)


def _groups(examples: Sequence[Example], rows: Integers) -> list[list[int]]:
    members = defaultdict(list)
    for row in rows:
        if examples[row].is_ear:
            members[examples[row].group].append(int(row))
    return list(members.values())


def _of_ears(examples: Sequence[Example], scheme: Scheme, seed: int) -> list[Fold]:
    rows = np.arange(len(examples))
    if scheme.kind == "folds":
        return [Fold(f"fold {at + 1}", part) for at, part in enumerate(deal(examples, rows, scheme.count, seed))]
    if scheme.kind == "repeats":
        seeds = np.random.SeedSequence(seed).generate_state(scheme.count).tolist()
        return [Fold(f"split {at + 1}", held_out(examples, rows, scheme.share, own)) for at, own in enumerate(seeds)]
    if scheme.kind != "held-out" and (folds := _by_site(examples, _FEW_SITES if scheme.kind == "few-sites" else None)):
        return folds
    if scheme.kind == "sites":
        raise UmboError(
            "Leaving out a site needs two sites that share two classes. "
            "Give one DATA for each site, or a table with a site column."
        )
    return [Fold("held-out", held_out(examples, rows, scheme.share, seed))]


def _by_site(examples: Sequence[Example], most: int | None) -> list[Fold]:
    sites = sorted({example.site for example in examples if example.is_ear})
    count = min(len(sites), most or len(sites))
    folds = []
    for start in range(count):
        chosen = sites[start::count]
        groups = {e.group for e in examples if e.is_ear and e.site in chosen}
        folds.append(Fold("+".join(chosen), np.flatnonzero([e.group in groups for e in examples])))
    return [fold for fold in folds if _can_be_scored(fold, examples)]


def _can_be_scored(fold: Fold, examples: Sequence[Example]) -> bool:
    taught, asked = ({examples[row].label for row in rows} for rows in (fold.taught(len(examples)), fold.left_out))
    return len(taught & asked - {None}) >= 2

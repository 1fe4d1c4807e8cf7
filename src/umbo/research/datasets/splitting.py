"""Deal whole groups into train, validation and test, keeping each class's and site's share."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from umbo.research.datasets.cases import Case, Split

SHARES = {Split.TRAIN: 0.7, Split.TEST: 0.2, Split.VALIDATION: 0.1}

_Stratum = tuple[str | None, ...]


def split_groups(cases: Sequence[Case], groups: Sequence[int], seed: int = 0) -> list[Split]:
    """Large groups go first, each to the split that lacks its kind most, so that small ones even out the rest."""
    strata: defaultdict[int, Counter[_Stratum]] = defaultdict(Counter)
    labels: defaultdict[int, set[str | None]] = defaultdict(set)
    for case, group in zip(cases, groups, strict=True):
        strata[group].update([(case.label,), (case.label, case.site)])
        labels[group].add(case.label)
    order = list(strata)
    random.Random(seed).shuffle(order)
    order.sort(key=lambda group: -strata[group].total())

    dealt: dict[Split, Counter[_Stratum]] = {split: Counter() for split in SHARES}
    chosen: dict[int, Split] = {}
    for group in order:
        # However rare a class is, it is first taught and then tested.
        lacking = [split for split in (Split.TRAIN, Split.TEST) if any(not dealt[split][(x,)] for x in labels[group])]
        chosen[group] = lacking[0] if lacking else _emptiest(dealt, strata[group])
        dealt[chosen[group]].update(strata[group])
    return [chosen[group] for group in groups]


def _emptiest(dealt: dict[Split, Counter[_Stratum]], group: Counter[_Stratum]) -> Split:
    """Sainte-Laguë's rule for seats, which favours neither large nor small shares."""

    def fullness(split: Split) -> float:
        return sum(count * (dealt[split][stratum] + count / 2) for stratum, count in group.items()) / SHARES[split]

    return min(SHARES, key=fullness)

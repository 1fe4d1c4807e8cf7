"""Open every file, find the pictures of one ear, and set aside what would mislead training or its scores."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from umbo.progress import Progress
from umbo.research.datasets.groups import join_ears, match_ears
from umbo.research.training.inputs.cache import CacheEntry
from umbo.research.training.inputs.collect import TrainingFile
from umbo.research.training.workspace import key_of, remembered


@dataclass(frozen=True, slots=True)
class Checked:
    item: TrainingFile
    entry: CacheEntry


@dataclass(frozen=True, slots=True)
class Audited:
    training: list[Checked]
    test: list[Checked]
    contradictory: int
    """Files set aside because pictures of the same ear carry different labels."""
    leaking: int
    """Files set aside because their ear or patient is in the test split too."""
    withheld: frozenset[Path]


def audit(items: Sequence[TrainingFile], entries: Sequence[CacheEntry], work: Path, progress: Progress) -> Audited:
    everything = list(map(Checked, items, entries))
    ears = [one for one in everything if one.item.example.is_ear]
    same_ear = json.loads(
        remembered(
            work / f"{key_of([one.entry.file.name for one in ears])}.json",
            lambda: json.dumps(match_ears([one.entry.signature() for one in ears], progress)),
        )
    )
    groups = join_ears([one.item.case for one in ears], same_ear)
    ears = [_in_group(one, str(group)) for one, group in zip(ears, groups, strict=True)]
    labels = defaultdict(set)
    for one, ear in zip(ears, same_ear, strict=True):
        if one.item.example.label and not one.item.is_test:
            labels[ear].add(one.item.example.label)

    test = [one for one in ears if one.item.is_test]
    tested = {one.item.example.group for one in test}
    agreed = [one for one, ear in zip(ears, same_ear, strict=True) if not one.item.is_test and len(labels[ear]) < 2]
    kept = [one for one in agreed if one.item.example.group not in tested]
    not_ears = [one for one in everything if not one.item.example.is_ear]
    withheld = frozenset(one.item.case.path.resolve() for one in ears) - {one.item.case.path.resolve() for one in kept}
    return Audited([*kept, *not_ears], test, len(ears) - len(test) - len(agreed), len(agreed) - len(kept), withheld)


def _in_group(one: Checked, group: str) -> Checked:
    return replace(one, item=replace(one.item, example=replace(one.item.example, group=group)))

"""The classes, findings and drum features that a plan's data teaches."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from umbo.arrays import Integers
from umbo.errors import UmboError, UsageError
from umbo.model.card import DIAGNOSIS, DRUM_FEATURES, Output
from umbo.tables.columns import ALIASES
from umbo.tables.header import column_key
from umbo.training.examples import Example
from umbo.training.recipe import UNKNOWN
from umbo.vocabulary import NO, YES, Condition

FEWEST_OF_A_CLASS = 5
_MOST_ANSWERS = 12


def finding_names(columns: Collection[str], asked: Sequence[str]) -> list[str]:
    """The columns that are named for a drum feature or a condition, and those asked for."""
    present = {column_key(column): column for column in columns}
    for name in asked:
        if column_key(name) not in present or column_key(name) in (DIAGNOSIS, *ALIASES):
            raise UsageError(f"--finding {name}: the data has no such column of findings. Give a table that has one.")
    names = {column_key(name): present[column_key(name)] for name in asked}
    names |= {column_key(name): str(name) for name in (*DRUM_FEATURES, *Condition) if column_key(name) in present}
    return list(names.values())


def outputs_of(examples: Sequence[Example]) -> tuple[Output, ...]:
    """Raises when there is too little to learn from."""
    counts = Counter(example.label for example in examples if example.label)
    if len(counts) < 2:
        found = f"only the class {next(iter(counts))}" if counts else "no labelled picture to train on"
        raise UmboError(f"The data has {found}. Training needs at least two classes, each in a folder of its name.")
    if rare := [f"{label} ({count})" for label, count in counts.items() if count < FEWEST_OF_A_CLASS]:
        raise UmboError(
            f"Too few examples of {', '.join(rare)}. "
            f"Each class needs at least {FEWEST_OF_A_CLASS}; leave one out with --exclude."
        )
    names = sorted({name for example in examples for name in example.findings})
    return Output(name=DIAGNOSIS, classes=tuple(sorted(counts))), *(_finding(name, examples) for name in names)


def _finding(name: str, examples: Sequence[Example]) -> Output:
    counts = Counter(example.findings[name] for example in examples if name in example.findings)
    shown = ", ".join(f"{answer} ({count})" for answer, count in counts.most_common(_MOST_ANSWERS))
    if len(counts) == 1:
        raise UmboError(
            f'The column "{name}" says only {shown}, and an empty cell means unknown. '
            "Fill in another answer, such as no, or remove the column."
        )
    if len(counts) > _MOST_ANSWERS or ({YES, NO} < set(counts)):
        raise UmboError(
            f'The column "{name}" mixes answers: {shown}. Use yes and no, or up to {_MOST_ANSWERS} classes, '
            "and leave the cell empty where the answer is unknown."
        )
    return Output(name=name, classes=tuple(sorted(counts)))


def answer_to(output: str, example: Example) -> str | None:
    return example.label if output == DIAGNOSIS else example.findings.get(output)


def targets_of(outputs: Sequence[Output], examples: Sequence[Example]) -> dict[str, Integers]:
    targets = {}
    for output in outputs:
        places: dict[str | None, int] = {name: at for at, name in enumerate(output.classes)}
        targets[output.name] = np.array([places.get(answer_to(output.name, one), UNKNOWN) for one in examples])
    return targets


def rows_by_class(rows: Integers, targets: Integers) -> list[Integers]:
    return [rows[targets[rows] == target] for target in np.unique(targets[rows])]

"""Read what a plan names, without opening a picture."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from umbo.datasets.cases import Case, Split
from umbo.datasets.collection import read_collection
from umbo.datasets.groups import join_ears
from umbo.datasets.unused import unused_cells
from umbo.errors import UmboError, UsageError
from umbo.evaluation.findings import finding_in
from umbo.evaluation.fusion import trace_columns
from umbo.media import find_media
from umbo.model.card import Source
from umbo.tables import read_table
from umbo.training.examples import Example
from umbo.training.inputs.labels import finding_names
from umbo.training.inputs.outlines import Outlines
from umbo.training.plan import Plan
from umbo.training.recipe import Recipe
from umbo.vocabulary import condition_of, spelling_key


@dataclass(frozen=True, slots=True)
class Item:
    example: Example
    case: Case
    is_test: bool = False
    unused: Mapping[str, str] = field(default_factory=dict)
    """Its cells in the columns that the run does not use."""


def collect(plan: Plan, recipe: Recipe[Any]) -> list[Item]:
    """Grouped by what the tables say. The audit then joins the groups that show the same ear."""
    if (plan.not_ear or plan.outlines) and not recipe.can_scout:
        raise UsageError(f"--not-ear and --outlines are for the umbo recipe. {plan.recipe} uses the bundled ear check.")
    if plan.findings and not recipe.learns_findings:
        raise UsageError(f"The {plan.recipe} recipe learns only the diagnosis. For --finding, use asan or shaikh.")
    collection = read_collection(plan.data)
    names = finding_names(collection.columns, plan.findings) if recipe.learns_findings else []
    outlines = Outlines(plan.outlines) if plan.outlines else None
    cases = collection.cases
    excluded = _excluded(plan.exclude, cases)
    items, unused = [], unused_cells(cases, lambda table: [*names, *trace_columns(table)])
    for case, group, cells in zip(cases, join_ears(cases, range(len(cases))), unused, strict=True):
        if case.label in excluded:
            continue
        label = case.label and recipe.label_for(case.label)
        findings = {name: answer for name in names if (answer := finding_in(case.row, name))}
        if label or findings:
            site = case.site or plan.data[0].resolve().stem
            example = Example(
                case.path, label, site, str(group), outlines.of(case.path) if outlines else None, findings
            )
            is_test = case.split is Split.TEST and not plan.use_test_split
            items.append(Item(example, replace(case, label=label, group=str(group)), is_test, cells))
    if len({item.example.label for item in items} - {None}) == 1 < len({c.label for c in cases} - excluded - {None}):
        raise UmboError(f"The {plan.recipe} recipe merges all these classes into one. Add --set all_classes=true.")
    if outlines and all(item.example.ellipses is None for item in items):
        raise UmboError(f'"{plan.outlines}" outlines none of the photos. Check the paths in it.')
    return [*items, *_not_ears(plan.not_ear)]


def _excluded(asked: Sequence[str], cases: Sequence[Case]) -> set[str]:
    """A misspelt class is refused, since it would be learned after all."""
    classes = {case.label for case in cases if case.label}
    for name in asked:
        if condition_of(name) not in classes:
            raise UsageError(f"--exclude {name}: the data has no such class. It has {', '.join(sorted(classes))}.")
    return {condition_of(name) for name in asked}


def _not_ears(folder: Path | None) -> Iterator[Item]:
    if folder is None:
        return
    paths = list(find_media(folder)) if folder.is_dir() else []
    if not paths:
        raise UmboError(f'"{folder}" is no folder of pictures.')
    for path in paths:
        yield Item(Example(path, None, path.parent.name, str(path)), Case(path, None))


def credits_in(table: Path | None) -> dict[str, str]:
    rows = read_table(table, required=["source", "credit"]).rows if table else ()
    return {spelling_key(row.text("source")): row.text("credit") for row in rows}


def sources_of(examples: Sequence[Example], credits: dict[str, str]) -> tuple[Source, ...]:
    counts: dict[str, Counter[str]] = {}
    for one in examples:
        source, kind = (one.site, one.label or "findings only") if one.is_ear else ("not-ear", one.site)
        counts.setdefault(source, Counter())[kind] += 1
    return tuple(
        Source(name=name, credit=credits.get(spelling_key(name)), counts=dict(c)) for name, c in counts.items()
    )

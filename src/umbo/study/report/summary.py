"""The main results, as rows for a terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from umbo.evaluation.wording import NOTHING, counted, in_words, p_value, words
from umbo.study.report.analysis import Analysis
from umbo.study.report.results import Results
from umbo.study.report.sheets import EVERYONE

T = TypeVar("T")

HEADS = ("Accuracy", "Unaided", "Aided", "GEE p")


def for_display(rows: Iterable[T], results: Results) -> list[T]:
    """The groups and then all readers, or all readers alone where there is one group."""
    kept = [row for row in rows if len(results.groups) > 1 or getattr(row, "group", None) is None]
    return sorted(kept, key=lambda row: getattr(row, "group", None) is None)


def heading_of(results: Results) -> str:
    readers = counted(len(results.readers), "reader")
    return f"{readers}, {counted(results.cases, 'case')} and {counted(results.assessments, 'assessment')}"


def accuracy_rows(results: Results) -> Iterator[tuple[str, ...]]:
    for one in for_display(results.diagnosis.groups, results):
        yield one.group or EVERYONE, *_accuracies(results.diagnosis, one.group)
    for name, analysis in results.findings.items():
        yield f"finding: {words(name)}", *_accuracies(analysis, None)


def sentences_of(results: Results) -> Iterator[str]:
    if model := results.diagnosis.model:
        yield f"The model alone: {in_words(model.accuracy)}."
    for advice in results.diagnosis.advice[:1]:
        yield f"Its advice was accepted in {advice.accepted:,} of {counted(advice.disagreements, 'disagreement')}."
    for change in results.diagnosis.between_rounds[:1]:
        yield f"Wrong to right: {change.corrected:,}. Right to wrong: {change.spoiled:,}."


def _accuracies(analysis: Analysis, group: str | None) -> tuple[str, ...]:
    [found] = [one for one in analysis.groups if one.group == group]
    p = next((one.gee.p for one in analysis.between_rounds if one.group == group and one.gee), None)
    return *(in_words(one.accuracy) if one else NOTHING for one in (found.unaided, found.aided)), p_value(p)

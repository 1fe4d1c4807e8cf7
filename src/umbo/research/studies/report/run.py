"""From a table of answers to its results and files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import TypeAlias, TypeVar

from umbo.io.files import claim_folder
from umbo.io.tables import write_table
from umbo.io.tables.header import extra_columns
from umbo.research.evaluation.wording import NOTHING, counted, in_words, p_value, words
from umbo.research.stats.intervals import DRAWS
from umbo.research.stats.readers import CrossedEstimate
from umbo.research.studies.report.analysis import METRICS, AdviceUse, Analysis, BetweenGroups, BetweenRounds, Metrics
from umbo.research.studies.report.answers import ROUNDS, Assessments
from umbo.research.studies.report.results import ReaderScore, StudyResults, Times, results_of
from umbo.research.studies.report.table import read_answers

EVERYONE, MODEL_ALONE = "all readers", "model alone"
_CHANGES = ("assessments", "stayed_right", "corrected", "spoiled", "stayed_wrong")

Rows: TypeAlias = Iterator[dict[str, object]]


def _metrics(results: StudyResults) -> Rows:
    for question, analysis in results.questions:
        of_readers = [(one.group or EVERYONE, name, getattr(one, name)) for one in analysis.groups for name in ROUNDS]
        for group, name, found in [(MODEL_ALONE, None, analysis.model), *of_readers]:
            if found is None:
                continue
            by_class: list[tuple[str | None, Metrics]] = [(None, found), *found.classes.items()]
            for condition, metrics in by_class:
                about = {"question": question, "class": condition, "group": group, "round": name, "n": found.n}
                for metric in METRICS:
                    yield about | {"metric": metric} | _estimate(getattr(metrics, metric))


def _comparisons(results: StudyResults) -> Rows:
    for question, analysis in results.questions:
        for change in analysis.between_rounds:
            group = change.group or EVERYONE
            yield _comparison(question, (group, ROUNDS[1], group, ROUNDS[0]), change)
        for gap in analysis.between_groups:
            yield _comparison(question, (gap.group, gap.round, gap.other, gap.round), gap)


def _comparison(question: str, sides: tuple[str, ...], found: BetweenRounds | BetweenGroups) -> dict[str, object]:
    row: dict[str, object] = {"question": question, **dict(zip(_SIDES, sides, strict=True))}
    if test := found.gee:
        row |= {"p": test.p, "test": test.test}
        row |= zip(_ODDS, asdict(test.odds_ratio).values(), strict=True) if test.odds_ratio else ()
    return row | _estimate(found.difference)


def _advice(results: StudyResults) -> Rows:
    for question, analysis in results.questions:
        advice = {one.group: one for one in analysis.advice}
        for change in analysis.between_rounds:
            found = {name: getattr(change, name) for name in _CHANGES}
            if one := advice.get(change.group):
                found |= {name: getattr(one, name) for name in _names(AdviceUse)[1:]}
            about = {"question": question, "group": change.group or EVERYONE}
            for name, value in found.items():
                yield about | {"metric": name} | ({"value": value} if isinstance(value, int) else _estimate(value))


def _times(results: StudyResults) -> Rows:
    return (asdict(one) | {"group": one.group or EVERYONE} for one in results.times)


def _readers(results: StudyResults) -> Rows:
    return map(asdict, results.readers)


def _estimate(estimate: CrossedEstimate | None) -> dict[str, object]:
    return asdict(estimate) if estimate else {}


def _names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


_SIDES = ("group", "round", "against_group", "against_round")
_ODDS = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
_ESTIMATE = _names(CrossedEstimate)

SHEETS: dict[str, tuple[tuple[str, ...], Callable[[StudyResults], Rows]]] = {
    "metrics.csv": (("question", "class", "group", "round", "n", "metric", *_ESTIMATE), _metrics),
    "comparisons.csv": (("question", *_SIDES, *_ESTIMATE, *_ODDS, "p", "test"), _comparisons),
    "advice.csv": (("question", "group", "metric", *_ESTIMATE), _advice),
    "times.csv": (_names(Times), _times),
    "readers.csv": (_names(ReaderScore), _readers),
}


T = TypeVar("T")

HEADS = ("Accuracy", "Unaided", "Aided", "GEE p")


def for_display(rows: Iterable[T], results: StudyResults) -> list[T]:
    """The groups and then all readers, or all readers alone where there is one group."""
    kept = [row for row in rows if len(results.groups) > 1 or getattr(row, "group", None) is None]
    return sorted(kept, key=lambda row: getattr(row, "group", None) is None)


def heading_of(results: StudyResults) -> str:
    readers = counted(len(results.readers), "reader")
    return f"{readers}, {counted(results.cases, 'case')} and {counted(results.assessments, 'assessment')}"


def accuracy_rows(results: StudyResults) -> Iterator[tuple[str, ...]]:
    for one in for_display(results.diagnosis.groups, results):
        yield one.group or EVERYONE, *_accuracies(results.diagnosis, one.group)
    for name, analysis in results.findings.items():
        yield f"finding: {words(name)}", *_accuracies(analysis, None)


def sentences_of(results: StudyResults) -> Iterator[str]:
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


REPORT, RESULTS, OTHER_COLUMNS = "report.html", "report.json", "other-columns.csv"
FILES = (REPORT, RESULTS, *SHEETS)
_KEYS = ("reader", "case", "round")


def prepare(out: Path, table: Path) -> None:
    claim_folder(out, (*FILES, OTHER_COLUMNS), mark=RESULTS, inputs=[table])


def write_files(out: Path, answers: Assessments, results: StudyResults) -> None:
    from umbo.research.studies.report.page import write_report  # Matplotlib is slow to import

    (out / RESULTS).write_text(results.to_json(indent=1) + "\n", encoding="utf-8")
    for name, (columns, rows_of) in SHEETS.items():
        write_table(out / name, columns, rows_of(results))
    _write_other_columns(out / OTHER_COLUMNS, answers)
    write_report(out / REPORT, results)


def _write_other_columns(path: Path, answers: Assessments) -> None:
    """Every other file sums over rows, so these have one of their own."""
    if not answers.unused:
        path.unlink(missing_ok=True)
        return
    places = {name: answers.unused[header] for header, name in extra_columns(answers.unused, _KEYS).items()}
    rows = ({key: row.text(key) for key in _KEYS} | row.cells_at(places) for row in answers.table.rows)
    write_table(path, [*_KEYS, *places], rows)


def report_study(
    table: Path, *, out: Path | None = None, name: str | None = None, draws: int = DRAWS, seed: int = 0
) -> StudyResults:
    """Analyse a reader study. With `out`, also write its report and CSV files there."""
    answers = read_answers(table)
    if out:
        prepare(out, table)
    results = results_of(answers, name or table.name, draws=draws, seed=seed)
    if out:
        write_files(out, answers, results)
    return results

"""The report as CSV, in long form for R, pandas or a pivot table."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from typing import TypeAlias

from umbo.stats.crossed import CrossedEstimate
from umbo.study.report.advice import Advice
from umbo.study.report.answers import ROUNDS
from umbo.study.report.comparisons import BetweenGroups, BetweenRounds
from umbo.study.report.performance import METRICS, Metrics
from umbo.study.report.results import ReaderScore, Results, Times

EVERYONE, MODEL_ALONE = "all readers", "model alone"
_CHANGES = ("assessments", "stayed_right", "corrected", "spoiled", "stayed_wrong")

Rows: TypeAlias = Iterator[dict[str, object]]


def _metrics(results: Results) -> Rows:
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


def _comparisons(results: Results) -> Rows:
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


def _advice(results: Results) -> Rows:
    for question, analysis in results.questions:
        advice = {one.group: one for one in analysis.advice}
        for change in analysis.between_rounds:
            found = {name: getattr(change, name) for name in _CHANGES}
            if one := advice.get(change.group):
                found |= {name: getattr(one, name) for name in _names(Advice)[1:]}
            about = {"question": question, "group": change.group or EVERYONE}
            for name, value in found.items():
                yield about | {"metric": name} | ({"value": value} if isinstance(value, int) else _estimate(value))


def _times(results: Results) -> Rows:
    return (asdict(one) | {"group": one.group or EVERYONE} for one in results.times)


def _readers(results: Results) -> Rows:
    return map(asdict, results.readers)


def _estimate(estimate: CrossedEstimate | None) -> dict[str, object]:
    return asdict(estimate) if estimate else {}


def _names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


_SIDES = ("group", "round", "against_group", "against_round")
_ODDS = ("odds_ratio", "odds_ratio_low", "odds_ratio_high")
_ESTIMATE = _names(CrossedEstimate)

SHEETS: dict[str, tuple[tuple[str, ...], Callable[[Results], Rows]]] = {
    "metrics.csv": (("question", "class", "group", "round", "n", "metric", *_ESTIMATE), _metrics),
    "comparisons.csv": (("question", *_SIDES, *_ESTIMATE, *_ODDS, "p", "test"), _comparisons),
    "advice.csv": (("question", "group", "metric", *_ESTIMATE), _advice),
    "times.csv": (_names(Times), _times),
    "readers.csv": (_names(ReaderScore), _readers),
}

"""The report: one HTML file, with its plots as inline SVG."""

from itertools import cycle
from pathlib import Path
from textwrap import fill

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from umbo.io.pages.figures import ACCENT, ALERT, GOOD, INK, LINE, MUTED, SERIES, new_figure
from umbo.research.reports import chart_of, words, write_report_page
from umbo.research.stats.intervals import ratio
from umbo.research.studies.report.analysis import METRICS, Analysis
from umbo.research.studies.report.layout import ROUNDS
from umbo.research.studies.report.results import EVERYONE, MODEL_ALONE, StudyResults

_ROUND_STYLES = (("unaided", -0.16, SERIES[1], "o"), ("aided", 0.16, ACCENT, "s"))
_LONGEST_LINE = 18


def write_report(path: Path, results: StudyResults) -> None:
    write_report_page(
        path, "study/report.html", results=results, rounds=ROUNDS, metrics=METRICS, charts=_charts(results)
    )


def _charts(results: StudyResults) -> dict[str, Markup]:
    """A question's charts are named by its place: accuracy0 is the diagnosis's."""
    drawn = {"readers": _readers(results)}
    for at, (name, analysis) in enumerate(results.questions):
        drawn[f"accuracy{at}"] = _accuracy(results, words(name), analysis)
        if analysis.between_rounds:
            drawn[f"changes{at}"] = _changes(results, words(name), analysis)
    return drawn | ({"times": _times(results)} if results.times else {})


def _accuracy(results: StudyResults, name: str, analysis: Analysis) -> Markup:
    groups = results.for_display(analysis.groups)
    figure, axes = _rows([one.group for one in groups], "Accuracy")
    if analysis.model and (alone := analysis.model.accuracy):
        axes.axvspan(alone.low, alone.high, color=LINE, alpha=0.6, linewidth=0)
        axes.axvline(alone.value, color=INK, linestyle="--", linewidth=1, label=MODEL_ALONE)
    for in_round, shift, colour, marker in _ROUND_STYLES:
        found = {at + shift: own.accuracy for at, one in enumerate(groups) if (own := getattr(one, in_round))}
        if found:
            ends = [(e.value, e.low, e.high, e.low_with_readers, e.high_with_readers) for e in found.values()]
            value, low, high, *with_readers = np.array(ends, float).T
            axes.hlines(list(found), with_readers[0], with_readers[1], color=colour, linewidth=0.9)
            axes.hlines(list(found), low, high, color=colour, linewidth=3.5, alpha=0.55)
            axes.plot(value, list(found), marker, color=colour, label=in_round)
    axes.set_xlim(right=1.005)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(axis="x", steps=[1, 2, 5, 10], nbins=6)
    return chart_of(figure, f"Accuracy for {name}, by group and round")


def _changes(results: StudyResults, name: str, analysis: Analysis) -> Markup:
    changes = results.for_display(analysis.between_rounds)
    figure, axes = _rows([one.group for one in changes], "Share of the assessments")
    for label, sign, colour, counts in (
        ("right to wrong", -1, ALERT, [one.spoiled for one in changes]),
        ("wrong to right", 1, GOOD, [one.corrected for one in changes]),
    ):
        shares = [sign * count / one.assessments for count, one in zip(counts, changes, strict=True)]
        bars = axes.barh(range(len(changes)), shares, 0.5, color=colour, label=label)
        axes.bar_label(bars, [f"{count:,}" if count else "" for count in counts], padding=3, fontsize=9, color=INK)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.14)
    axes.xaxis.set_major_formatter(lambda share, _: f"{round(abs(100 * share), 2):g}%")
    return chart_of(figure, f"Answers for {name} that changed between the rounds")


def _readers(results: StudyResults) -> Markup:
    figure, axes = new_figure(5.2, _height(len(results.for_display(results.diagnosis.groups))))
    for group, colour in zip(results.groups, cycle(SERIES)):
        own = [one for one in results.readers if one.group == group]
        counts = np.array([(one.unaided_right, one.aided_right, one.unaided_n, one.aided_n) for one in own])
        shares = ratio(counts[:, :2], counts[:, 2:])
        lines = [[(0, before), (1, after)] for before, after in shares]
        axes.add_collection(LineCollection(lines, color=colour, linewidth=1.1, alpha=0.7))
        axes.plot([0, 1] * len(own), shares.ravel(), "o", color=colour, markersize=4, label=_label(group))
    axes.set_xticks([0, 1], ROUNDS)
    axes.set(xlim=(-0.15, 1.15), ylabel="Accuracy")
    axes.set_ylim(top=1.01)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return chart_of(figure, "Each reader's accuracy in the two rounds")


def _times(results: StudyResults) -> Markup:
    times = results.for_display(results.times)
    groups = list(dict.fromkeys(one.group for one in times))
    figure, axes = _rows(groups, "Seconds for an answer")
    for in_round, shift, colour, marker in _ROUND_STYLES:
        own = [(groups.index(t.group) + shift, t.median_s, t.q1_s, t.q3_s) for t in times if t.round == in_round]
        if own:
            places, median, low, high = np.array(own).T
            axes.hlines(places, low, high, color=colour, linewidth=3.5, alpha=0.55)
            axes.plot(median, places, marker, color=colour, label=in_round)
    axes.set_xlim(left=0)
    return chart_of(figure, "Median times with their interquartile ranges")


def _rows(groups: list[str | None], across: str) -> tuple[Figure, Axes]:
    figure, axes = new_figure(5.2, _height(len(groups)))
    axes.set_yticks(range(len(groups)), [_label(group or EVERYONE) for group in groups], color=INK)
    axes.set(xlabel=across, ylim=(len(groups) - 0.5, -0.5))
    axes.grid(axis="y", visible=False)
    axes.tick_params(axis="y", length=0, colors=MUTED)
    return figure, axes


def _height(rows: int) -> float:
    return max(2.6, 1.3 + 0.5 * rows)


def _label(name: str) -> str:
    # Matplotlib leaves a label that starts with an underscore out of the legend.
    return fill(name.lstrip("_"), _LONGEST_LINE, max_lines=2, placeholder="…")

"""The report: one HTML file that needs nothing beside it."""

from functools import partial
from itertools import count
from pathlib import Path

from umbo.evaluation import wording
from umbo.pages import templates_of, write_page
from umbo.study.report.answers import ROUNDS
from umbo.study.report.charts import charts_of
from umbo.study.report.performance import METRICS
from umbo.study.report.results import Results
from umbo.study.report.summary import for_display, heading_of


def write_report(path: Path, results: Results) -> None:
    shared = templates_of("umbo.evaluation")
    write_page(
        path,
        "umbo.study.report",
        "study.html",
        results=results,
        heading=heading_of(results),
        for_display=partial(for_display, results=results),
        rounds=ROUNDS,
        metrics=METRICS,
        charts=charts_of(results),
        wording=wording,
        shared_parts=shared.get_template("parts.html"),
        shared_style=shared.get_template("report.css"),
        next_table=count(1).__next__,
        next_figure=count(1).__next__,
    )

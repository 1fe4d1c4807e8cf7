"""From a table of answers to its results and files."""

from pathlib import Path

from umbo.stats.bootstrap import DRAWS
from umbo.study.report.output import prepare, write_files
from umbo.study.report.results import Results, results_of
from umbo.study.report.table import read_answers


def report_study(
    table: Path, *, out: Path | None = None, name: str | None = None, draws: int = DRAWS, seed: int = 0
) -> Results:
    """Analyse a reader study. With `out`, also write its report and CSV files there."""
    answers = read_answers(table)
    if out:
        prepare(out, table)
    results = results_of(answers, name or table.name, draws=draws, seed=seed)
    if out:
        write_files(out, answers, results)
    return results

"""The files of a reader study's report."""

from pathlib import Path

from umbo.files import claim_folder
from umbo.study.report.answers import Answers
from umbo.study.report.results import Results
from umbo.study.report.sheets import SHEETS
from umbo.tables import write_table
from umbo.tables.columns import extra_columns

REPORT, RESULTS, OTHER_COLUMNS = "report.html", "report.json", "other-columns.csv"
FILES = (REPORT, RESULTS, *SHEETS)
_KEYS = ("reader", "case", "round")


def prepare(out: Path, table: Path) -> None:
    claim_folder(out, (*FILES, OTHER_COLUMNS), mark=RESULTS, inputs=[table])


def write_files(out: Path, answers: Answers, results: Results) -> None:
    from umbo.study.report.page import write_report  # Matplotlib is slow to import

    (out / RESULTS).write_text(results.to_json(indent=1) + "\n", encoding="utf-8")
    for name, (columns, rows_of) in SHEETS.items():
        write_table(out / name, columns, rows_of(results))
    _write_other_columns(out / OTHER_COLUMNS, answers)
    write_report(out / REPORT, results)


def _write_other_columns(path: Path, answers: Answers) -> None:
    """Every other file sums over rows, so these have one of their own."""
    if not answers.unused:
        path.unlink(missing_ok=True)
        return
    places = {name: answers.unused[header] for header, name in extra_columns(answers.unused, _KEYS).items()}
    rows = ({key: row.text(key) for key in _KEYS} | row.cells_at(places) for row in answers.table.rows)
    write_table(path, [*_KEYS, *places], rows)

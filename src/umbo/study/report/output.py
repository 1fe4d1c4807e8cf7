"""The files of a reader study's report."""

from pathlib import Path

from umbo.errors import UsageError
from umbo.study.report.results import Results
from umbo.study.report.sheets import SHEETS
from umbo.tables import write_table

REPORT, RESULTS = "report.html", "report.json"
FILES = (REPORT, RESULTS, *SHEETS)


def prepare(out: Path, table: Path) -> None:
    for written in (out / name for name in FILES):
        if written.exists() and written.samefile(table):
            raise UsageError(f'The report would replace the answers in "{written}". Give --out another folder.')
    out.mkdir(parents=True, exist_ok=True)


def write_files(out: Path, results: Results) -> None:
    from umbo.study.report.page import write_report  # Matplotlib is slow to import

    (out / RESULTS).write_text(results.to_json(indent=1) + "\n", encoding="utf-8")
    for name, (columns, rows_of) in SHEETS.items():
        write_table(out / name, columns, rows_of(results))
    write_report(out / REPORT, results)

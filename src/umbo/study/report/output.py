"""The files of a reader study's report."""

from pathlib import Path

from umbo.files import claim_folder
from umbo.study.report.results import Results
from umbo.study.report.sheets import SHEETS
from umbo.tables import write_table

REPORT, RESULTS = "report.html", "report.json"
FILES = (REPORT, RESULTS, *SHEETS)


def prepare(out: Path, table: Path) -> None:
    claim_folder(out, FILES, mark=RESULTS, inputs=[table])


def write_files(out: Path, results: Results) -> None:
    from umbo.study.report.page import write_report  # Matplotlib is slow to import

    (out / RESULTS).write_text(results.to_json(indent=1) + "\n", encoding="utf-8")
    for name, (columns, rows_of) in SHEETS.items():
        write_table(out / name, columns, rows_of(results))
    write_report(out / REPORT, results)

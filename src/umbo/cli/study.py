"""`umbo study`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umbo.cli.options import Json, OutFolder
from umbo.cli.terminal import console, plain, tell

if TYPE_CHECKING:
    from umbo.study.report.results import Results

study = typer.Typer(no_args_is_help=True, help="Reader studies: what the model does for those who use it.")


@study.command()
def report(
    answers: Annotated[
        Path,
        typer.Argument(metavar="ANSWERS", help="A table of reader, group, case, round, answer, label, model, seconds."),
    ],
    as_json: Json = False,
    out: OutFolder = None,
    draws: Annotated[int, typer.Option(min=100, max=20_000, help="Bootstrap draws.")] = 2000,
    seed: Annotated[int, typer.Option(min=0, help="The bootstrap's seed.")] = 0,
) -> None:
    """Compare readers' unaided and aided answers. --out writes the full report, as HTML and CSV."""
    from umbo.datasets.unused import name_unused
    from umbo.study.report.output import OTHER_COLUMNS, REPORT
    from umbo.study.report.run import report_study

    results = report_study(answers, out=out, draws=draws, seed=seed)
    if as_json:
        print(results.to_json(), flush=True)
    else:
        _print_summary(results)
    for note in results.notes:
        tell(note)
    name_unused(results.unused_columns, tell, out and out / OTHER_COLUMNS)
    if out or not as_json:
        tell(f"Report: {out / REPORT}" if out else "Add --out DIR for the full report.")


def _print_summary(results: "Results") -> None:
    from rich.table import Column, Table

    from umbo.study.report.summary import HEADS, accuracy_rows, heading_of, sentences_of

    table = Table(*(Column(head, overflow="fold") for head in HEADS), box=None, pad_edge=False)
    for row in accuracy_rows(results):
        table.add_row(*map(plain, row))
    heading = plain(f"{results.study}: {heading_of(results)}, with 95% intervals over images")
    for block in (heading, "", table, "", *sentences_of(results)):
        console().print(block, soft_wrap=isinstance(block, str))

"""`umbo analyze`"""

from contextlib import closing
from typing import Annotated

import typer

from umbo.batch.layout import CONTACT_SHEET
from umbo.batch.watchdog import TIMEOUT_S
from umbo.cli.options import Age, CutoffsName, Json, ModelPath, OutFolder, months_from
from umbo.cli.terminal import progress, tell
from umbo.errors import UmboError, UsageError
from umbo.vocabulary import Side, side_of


def analyze(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Photos, clips, folders, or a table with a path column."),
    ],
    as_json: Json = False,
    out: OutFolder = None,
    model: ModelPath = None,
    one_ear: Annotated[bool, typer.Option("--one-ear", help="All the files show the same ear.")] = False,
    side: Annotated[str | None, typer.Option(metavar="left|right", help="Which ear it is.")] = None,
    age: Age = None,
    tympanogram: Annotated[
        str | None, typer.Option(metavar="TEXT|FILE", help='An entry such as "B, ECV 0.6", or a table with a curve.')
    ] = None,
    cutoffs: CutoffsName = "survey",
    rule: Annotated[
        str, typer.Option(metavar="safe|lu-2026", help="How to combine the two. lu-2026 is for research only.")
    ] = "safe",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster. Needs the cluster extra.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="In an archive, give up a file that gives no picture for so long.")
    ] = TIMEOUT_S,
) -> None:
    """Read ears from photos and clips. Each file is one ear. With --out, a second run resumes the first."""
    from umbo.batch.ears import find_ears
    from umbo.batch.run import read_all
    from umbo.cli.readings import show
    from umbo.media.interruption import interruptible
    from umbo.reading.reading import rule_named
    from umbo.tympanometry.cutoffs import cutoffs_named

    ears = find_ears(
        paths,
        one_ear=one_ear,
        side=_side_from(side),
        age_months=months_from(age),
        tympanogram=tympanogram,
        cutoffs=cutoffs_named(cutoffs),
        rule=rule_named(rule),
        tell=tell,
    )
    readings = read_all(ears, model, out, scheduler=scheduler, timeout_s=timeout, progress=progress, tell=tell)
    with interruptible(), closing(readings):
        all_answered = show(readings, count=len(ears), as_json=as_json)
    if out:
        tell(f"Pictures and results: {out / CONTACT_SHEET}")
    if not all_answered:
        raise typer.Exit(1)


def _side_from(side: str | None) -> Side | None:
    try:
        return None if side is None else side_of(side)
    except UmboError as error:
        raise UsageError(f"--side: {error}") from None

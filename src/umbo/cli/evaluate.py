"""`umbo evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from umbo.cli.options import Json, ModelPath, OutFolder
from umbo.cli.terminal import plain, progress, tell
from umbo.errors import UsageError


def evaluate(
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="Class folders, or a table with path and label.")
    ] = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Score any model's table of label, and predicted or prob_<condition>."),
    ] = None,
    model: ModelPath = None,
    compare: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A second model file or, with --predictions, a second table."),
    ] = None,
    as_json: Json = False,
    out: OutFolder = None,
    control: Annotated[bool, typer.Option(help="Also score the model with the centre of the view blanked.")] = True,
    draws: Annotated[int, typer.Option(min=100, max=20_000, help="Bootstrap draws.")] = 2000,
    seed: Annotated[int, typer.Option(min=0, help="The bootstrap's seed.")] = 0,
) -> None:
    """Measure a model on labelled ears, with intervals. --out writes the full report."""
    if data and predictions:
        raise UsageError("Give DATA or --predictions, not both.")
    if predictions and model:
        raise UsageError("--model does not go with --predictions: the table already holds a model's answers.")

    from umbo.datasets.cases import read_cases
    from umbo.datasets.unused import name_unused
    from umbo.evaluation.output import PREDICTIONS, REPORT, prepare
    from umbo.evaluation.run import evaluate_cases, evaluate_predictions
    from umbo.evaluation.summary import summary_of
    from umbo.evaluation.wording import caveats
    from umbo.media.interruption import interruptible
    from umbo.model.model import load_model
    from umbo.reading.reader import Reader

    if predictions:
        results = evaluate_predictions(predictions, compare=compare, out=out, draws=draws, seed=seed)
    elif data:
        cases = read_cases(data)
        if out:
            prepare(out, data)
        with interruptible():
            results = evaluate_cases(
                cases,
                Reader(load_model(model)),
                name=data.resolve().name,
                compare=load_model(compare) if compare else None,
                control=control,
                out=out,
                draws=draws,
                seed=seed,
                progress=progress,
            )
    else:
        raise UsageError("Give labelled DATA for a model to read, or --predictions TABLE.")

    print(results.to_json() if as_json else plain(summary_of(results)), flush=True)
    for caveat in caveats(results) if as_json else ():
        tell(caveat.text)
    name_unused(results.unused_columns, tell, out and out / PREDICTIONS)
    unopened = results.unreadable if data else []
    for case, reason in unopened:
        tell(f"{case}: {reason}")
    if out or not as_json:
        tell(f"Report: {out / REPORT}" if out else "Add --out DIR for the full report.")
    if unopened:
        raise typer.Exit(1)

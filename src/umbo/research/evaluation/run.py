"""Evaluate a model on labelled files, or a table of predictions."""

from collections.abc import Sequence
from pathlib import Path

from umbo.core.model.model import Model
from umbo.core.pipeline.predictor import Predictor
from umbo.progress import Progress, silently
from umbo.research.datasets.cases import Case
from umbo.research.evaluation.cases import Evaluation
from umbo.research.evaluation.from_model import run_trial
from umbo.research.evaluation.from_table import read_trial
from umbo.research.evaluation.output import prepare, write_files
from umbo.research.evaluation.results import Results, results_of
from umbo.research.stats.intervals import DRAWS


def evaluate_cases(
    cases: Sequence[Case],
    predictor: Predictor,
    *,
    name: str = "cases",
    compare: Model | None = None,
    control: bool = True,
    out: Path | None = None,
    draws: int = DRAWS,
    seed: int = 0,
    progress: Progress = silently,
) -> Results:
    """Score the labelled cases, of the test split where there is one. `name` is the data's, for the report.

    results = evaluate_cases(read_cases(Path("clinic.csv")), Reader(), out=Path("report"))
    print(results.diagnosis.accuracy)
    """
    if out:
        prepare(out)
    trial = run_trial(cases, predictor, data=name, compared=compare, control=control, progress=progress)
    return _concluded(trial, out, draws, seed)


def evaluate_predictions(
    table: Path, *, compare: Path | None = None, out: Path | None = None, draws: int = DRAWS, seed: int = 0
) -> Results:
    """Score any model's predictions. `compare` is a second table of the same cases."""
    trial = read_trial(table, compare)
    if out:
        prepare(out, table, compare)
    return _concluded(trial, out, draws, seed)


def _concluded(trial: Evaluation, out: Path | None, draws: int, seed: int) -> Results:
    results = results_of(trial, draws=draws, seed=seed)
    if out:
        write_files(out, trial, results)
    return results

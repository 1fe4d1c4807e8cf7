"""The files of an evaluation."""

from pathlib import Path

from umbo.evaluation.per_case import write_predictions
from umbo.evaluation.results import Results
from umbo.evaluation.trial import Trial
from umbo.files import claim_folder

REPORT = "report.html"
RESULTS = "evaluation.json"
PREDICTIONS = "predictions.csv"
COMPARED_PREDICTIONS = "predictions-compared.csv"


def prepare(out: Path, *inputs: Path | None) -> None:
    claim_folder(out, (REPORT, PREDICTIONS, COMPARED_PREDICTIONS), mark=RESULTS, inputs=inputs)


def write_files(out: Path, trial: Trial, results: Results) -> None:
    from umbo.evaluation.report import write_report  # Matplotlib is slow to import

    (out / RESULTS).write_text(results.to_json(indent=1) + "\n", encoding="utf-8")
    write_predictions(out / PREDICTIONS, trial, trial.first)
    if trial.second:
        write_predictions(out / COMPARED_PREDICTIONS, trial, trial.second)
    write_report(out / REPORT, trial, results)

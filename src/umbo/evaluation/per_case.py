"""The per-case predictions, as a table that `--predictions` reads back."""

from pathlib import Path

from umbo.datasets.unused import headers_of
from umbo.evaluation.fusion import fused_answer
from umbo.evaluation.overlap import is_near_copy
from umbo.evaluation.scored import score_diagnosis
from umbo.evaluation.trial import Answers, Predictions, Subject, Trial
from umbo.reading.reading import Rule
from umbo.tables import is_table, write_table
from umbo.tables.columns import extra_columns
from umbo.tympanometry.age import months_in
from umbo.tympanometry.columns import cells_in


def write_predictions(path: Path, trial: Trial, predictions: Predictions) -> None:
    right = score_diagnosis(trial, predictions.diagnosis).right.tolist()
    rows = []
    for at, subject in enumerate(trial.subjects):
        answer = predictions.diagnosis.each[at]
        row = {"case": subject.name, "label": subject.case.label, **_answer(predictions.diagnosis, at, "")}
        row |= {"correct": right[at], "status": answer.status, "group": trial.groups[at] + 1, **_facts(subject)}
        for name, answers in predictions.findings.items():
            row |= {name: subject.findings.get(name), **_answer(answers, at, f"{name}_")}
        if predictions is trial.first:
            row["near_training_picture"] = is_near_copy(subject.training_distance)
        if answer.picture:
            row |= {f"fused_{rule}": fused_answer(answer, subject.trace, rule).predicted for rule in Rule}
        rows.append(row | {"reason": answer.reason})
    columns = dict.fromkeys(column for row in rows for column in row)
    kept = [c for c in columns if c == "predicted" or any(row.get(c) is not None for row in rows)]
    names = extra_columns(headers_of(predictions.unused), [*columns, "age"])
    for row, cells in zip(rows, predictions.unused, strict=False):
        row |= {names[header]: text for header, text in cells.items()}
    kept += names.values()
    write_table(path, kept, ({column: row.get(column) for column in kept} for row in rows))


def _answer(answers: Answers, at: int, prefix: str) -> dict[str, object]:
    answer = answers.each[at]
    shares = {f"{prefix}prob_{name}": (answer.probabilities or {}).get(name) for name in answers.classes or ()}
    return {f"{prefix}predicted": answer.predicted, **shares}


def _facts(subject: Subject) -> dict[str, object]:
    case, (width, height) = subject.case, subject.size or (None, None)
    facts: dict[str, object] = {"patient": case.patient, "site": case.site, "width": width, "height": height}
    facts |= {"duration_s": subject.duration_s, "path": case.path.absolute() if case.path.name else None}
    if subject.trace and case.row:
        cells, months = cells_in(case.row), months_in(case.row)
        curve = next((case.row.path(column).absolute() for column, text in cells if is_table(text)), None)
        entry = ", ".join(dict.fromkeys(text for _, text in cells if not is_table(text))) or None
        facts |= {"tympanogram": curve or entry, "tympanogram_result": entry if curve else None}
        facts["age"] = None if months is None else f"{months:g}m"
    return facts

"""The readings of a run as a table."""

from collections.abc import Callable, Iterator
from pathlib import Path

from umbo.core.batch.log import LoggedReading
from umbo.core.pipeline.reading import Reading
from umbo.io.tables import write_table
from umbo.io.tables.header import extra_columns

_COLUMNS = (
    *("source", "side", "age_months", "status", "diagnosis", "candidates", "abnormal", "reason", "not_assessed"),
    *("width", "height", "frames_used", "model", "picture"),
)
_FUSION_COLUMNS = (
    *("tympanogram", "tympanogram_type", "ecv_ml", "cutoffs", "picture_status", "picture_likeliest"),
    *("agreement", "fusion_rule", "fusion_step"),
)

_STEP_COLUMNS = ("action", "within_days", "rule", "provisional", "step_reason", "other_steps", "protocol")
_HISTORY_COLUMNS = ("patient", "patient_action", "patient_within_days", "symptoms", "days", "red_flags", "hearing")


def write_readings_table(path: Path, readings: Callable[[], Iterator[LoggedReading]]) -> None:
    """`readings` is called for each pass, so that none of them holds every reading at once."""
    conditions: set[str] = set()
    finding_columns: dict[str, object] = {}
    extra: dict[str, str] = {}
    any_fused = any_history = False
    for reading in readings():
        any_fused |= reading.fusion is not None
        any_history |= any(_history_cells(reading).values())
        conditions.update(reading.probabilities or ())
        finding_columns |= _finding_cells(reading)
        extra |= reading.extra
    columns = [
        *_COLUMNS,
        *_STEP_COLUMNS,
        *(_HISTORY_COLUMNS if any_history else ()),
        *(_FUSION_COLUMNS if any_fused else ()),
        *(f"prob_{condition}" for condition in sorted(conditions)),
        *finding_columns,
    ]
    names = extra_columns(extra, [*columns, *_FUSION_COLUMNS])
    rows = (
        _row(reading)
        | (_history_cells(reading) if any_history else {})
        | {names[title]: text for title, text in reading.extra.items()}
        for reading in readings()
    )
    write_table(path, [*columns, *names.values()], rows)


def _row(reading: LoggedReading) -> dict[str, object]:
    shares = {f"prob_{name}": round(share, 6) for name, share in (reading.probabilities or {}).items()}
    plain = {column: getattr(reading, column) for column in _COLUMNS}
    return (
        plain
        | {"source": reading.name, "candidates": " ".join(reading.candidates or ())}
        | _step_cells(reading)
        | _fusion_cells(reading)
        | shares
        | _finding_cells(reading)
    )


def _step_cells(reading: Reading) -> dict[str, object]:
    if (step := reading.next_step) is None:
        return {}
    others = "; ".join(other.heading for other in step.also)
    cells = (step.action, step.within_days, step.rule, step.provisional, step.reason, others, step.protocol)
    return dict(zip(_STEP_COLUMNS, cells, strict=True))


def _history_cells(reading: Reading) -> dict[str, object]:
    step = reading.patient_step
    cells = (
        *(reading.patient, step and step.action, step and step.within_days),
        *(" ".join(reading.symptoms), reading.days, " ".join(reading.red_flags), reading.hearing),
    )
    return dict(zip(_HISTORY_COLUMNS, cells, strict=True))


def _finding_cells(reading: Reading) -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, finding in ((reading.findings or {}) | (reading.drum_features or {})).items():
        cells[f"{name}_predicted"] = finding.answer
        cells |= {f"{name}_prob_{c}": round(share, 6) for c, share in sorted(finding.probabilities.items())}
    return cells


def _fusion_cells(reading: Reading) -> dict[str, object]:
    trace, fusion = reading.tympanogram, reading.fusion
    if trace is None or fusion is None:
        return {}
    cells = (
        *(trace.source, trace.type, trace.ecv_ml, trace.cutoffs.name, fusion.picture_status, fusion.picture_likeliest),
        *(fusion.agreement, fusion.rule, fusion.step),
    )
    return dict(zip(_FUSION_COLUMNS, cells, strict=True))

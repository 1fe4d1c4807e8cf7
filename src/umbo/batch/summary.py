"""The table and the contact sheet of a folder of readings."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from umbo.batch.output import CONTACT_SHEET, TABLE
from umbo.pages import write_page
from umbo.reading.reading import Reading, Status
from umbo.tables import write_table

_COLUMNS = (
    *("source", "side", "age_months", "status", "diagnosis", "candidates", "abnormal", "reason", "not_assessed"),
    *("width", "height", "frames_used", "model", "picture"),
)
_FUSION_COLUMNS = (
    *("tympanogram", "tympanogram_type", "ecv_ml", "cutoffs", "picture_status", "picture_likeliest"),
    *("agreement", "fusion_rule", "fusion_step"),
)


def write_summaries(folder: Path, readings: Callable[[], Iterator[Reading]]) -> None:
    """`readings` is called for each pass, so that none of them holds every reading at once."""
    statuses: Counter[Status] = Counter()
    conditions: set[str] = set()
    finding_columns: dict[str, object] = {}
    any_fused = False
    for reading in readings():
        any_fused |= reading.fusion is not None
        statuses[reading.status] += 1
        conditions.update(reading.probabilities or ())
        finding_columns |= _finding_cells(reading)
    counts = {status.value: statuses[status] for status in Status if statuses[status]}
    write_page(
        folder / CONTACT_SHEET,
        "umbo.batch",
        "contact_sheet.html",
        readings=readings(),
        counts=counts,
        table=TABLE,
    )
    columns = [
        *_COLUMNS,
        *(_FUSION_COLUMNS if any_fused else ()),
        *(f"prob_{condition}" for condition in sorted(conditions)),
        *finding_columns,
    ]
    write_table(folder / TABLE, columns, map(_row, readings()))


def _row(reading: Reading) -> dict[str, object]:
    shares = {f"prob_{name}": round(share, 6) for name, share in (reading.probabilities or {}).items()}
    plain = {column: getattr(reading, column) for column in _COLUMNS}
    return (
        plain
        | {"candidates": " ".join(reading.candidates or ())}
        | _fusion_cells(reading)
        | shares
        | _finding_cells(reading)
    )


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

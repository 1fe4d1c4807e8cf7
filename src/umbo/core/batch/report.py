"""The readings of a run as a table and as a contact sheet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path

from umbo.core.batch.layout import CONTACT_SHEET, MORE_SHEETS, TABLE
from umbo.core.batch.log import Log, LoggedReading
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.reading import Reading
from umbo.io.files import private_file, private_folder, restrict
from umbo.io.pages import write_page
from umbo.io.tables import write_table
from umbo.io.tables.header import extra_columns
from umbo.vocabulary import title_of

_COLUMNS = (
    *("source", "side", "age_months", "status", "diagnosis", "candidates", "abnormal", "reason", "not_assessed"),
    *("width", "height", "frames_used", "model", "picture"),
)
_FUSION_COLUMNS = (
    *("tympanogram", "tympanogram_type", "ecv_ml", "cutoffs", "picture_status", "picture_likeliest"),
    *("agreement", "fusion_rule", "fusion_step"),
)


EARS_A_PAGE = 200

_TONES = {Status.READ: "finding", Status.UNCERTAIN: "caution", Status.ERROR: "alert"}


def write_readings_table(path: Path, readings: Callable[[], Iterator[LoggedReading]]) -> None:
    """`readings` is called for each pass, so that none of them holds every reading at once."""
    conditions: set[str] = set()
    finding_columns: dict[str, object] = {}
    extra: dict[str, str] = {}
    any_fused = False
    for reading in readings():
        any_fused |= reading.fusion is not None
        conditions.update(reading.probabilities or ())
        finding_columns |= _finding_cells(reading)
        extra |= reading.extra
    columns = [
        *_COLUMNS,
        *(_FUSION_COLUMNS if any_fused else ()),
        *(f"prob_{condition}" for condition in sorted(conditions)),
        *finding_columns,
    ]
    names = extra_columns(extra, [*columns, *_FUSION_COLUMNS])
    rows = (_row(reading) | {names[title]: text for title, text in reading.extra.items()} for reading in readings())
    write_table(path, [*columns, *names.values()], rows)


def _row(reading: LoggedReading) -> dict[str, object]:
    shares = {f"prob_{name}": round(share, 6) for name, share in (reading.probabilities or {}).items()}
    plain = {column: getattr(reading, column) for column in _COLUMNS}
    return (
        plain
        | {"source": reading.name, "candidates": " ".join(reading.candidates or ())}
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


@dataclass(frozen=True, slots=True)
class _Series:
    """The pages of one answer, or of all."""

    number: int
    count: int
    answer: str | None = None
    title: str = ""
    tone: str = ""

    @property
    def pages(self) -> int:
        return max(1, ceil(self.count / EARS_A_PAGE))

    def file(self, page: int) -> str:
        return CONTACT_SHEET if (self.number, page) == (0, 1) else f"{MORE_SHEETS}/sheet-{self.number}-{page}.html"

    def pages_near(self, page: int) -> list[int]:
        """With strides of ten and a hundred, so that any page is a few clicks away."""
        near = {1, self.pages, *(page + step for step in (-100, -10, -2, -1, 0, 1, 2, 10, 100))}
        return sorted(other for other in near if 1 <= other <= self.pages)


def write_contact_sheet(folder: Path, log: Log) -> None:
    counts = log.answers()
    by_answer = [_series_of(number, answer, count, log) for number, (answer, count) in enumerate(counts.items(), 1)]
    every_series = [_Series(0, sum(counts.values())), *by_answer]
    is_split = every_series[0].pages > 1
    for stale in (folder / MORE_SHEETS).glob("sheet-*-*.html"):
        stale.unlink()
    if is_split:
        private_folder(folder / MORE_SHEETS)
        restrict(folder / MORE_SHEETS)
    for series in every_series if is_split else every_series[:1]:
        readings = log.latest(series.answer)
        for page in range(1, series.pages + 1):
            write_page(
                private_file(folder / series.file(page)),
                "umbo.core.batch",
                "contact_sheet.html",
                readings=islice(readings, EARS_A_PAGE),
                series=series,
                every_series=every_series,
                is_split=is_split,
                page=page,
                first=(page - 1) * EARS_A_PAGE + 1,
                last=min(page * EARS_A_PAGE, series.count),
                root="" if series.file(page) == CONTACT_SHEET else "../",
                table=TABLE,
                tone_of=_tone_of,
            )


def _series_of(number: int, answer: str, count: int, log: Log) -> _Series:
    example = next(log.latest(answer))
    title = title_of(example.diagnosis) if example.diagnosis else title_of(example.status)
    return _Series(number, count, answer, title, _tone_of(example))


def _tone_of(reading: Reading) -> str:
    return "good" if reading.abnormal is False else _TONES.get(reading.status, "")

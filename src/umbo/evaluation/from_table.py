"""A trial from a table of any model's predictions."""

from dataclasses import replace
from pathlib import Path

from umbo.datasets.cases import COLUMNS, Case, cases_in
from umbo.datasets.groups import join_ears
from umbo.datasets.unused import unused_cells
from umbo.evaluation.answer_columns import columns_of_answers, diagnoses_in, finding_columns
from umbo.evaluation.findings import finding_in
from umbo.evaluation.fusion import trace_columns, trace_in
from umbo.evaluation.trial import Answer, LeftOut, Predictions, Subject, Trial, choose_cases
from umbo.model.card import Thresholds
from umbo.reading.evidence import Impression, Scores
from umbo.reading.fusion import Picture
from umbo.reading.reading import Status
from umbo.reading.verdict import judge_impression
from umbo.tables import Row, Table, TableError, read_table
from umbo.tables.columns import ALIASES
from umbo.vocabulary import Condition, condition_of

_ALIASES = {**ALIASES, "predicted": ("prediction", "predicted_label", "predicted_class")}
_NAMING_COLUMNS = ("case", "case_id", "path", "video_id", "image_id", "id", "source")


def read_trial(path: Path, compared: Path | None = None) -> Trial:
    table, cases, left_out = _read(path)
    rows = _rows(cases)
    naming = _naming_column(table)
    findings = finding_columns(table)
    subjects = [
        Subject(
            name=row.text(naming) or f"row {row.number}",
            case=case,
            findings={name: finding_in(row, name) for name in findings},
            trace=trace_in(row),
            size=_size(row),
            duration_s=_amount(row, "duration_s"),
        )
        for case, row in zip(cases, rows, strict=True)
    ]
    diagnosis = diagnoses_in(table, rows)
    if diagnosis.classes and all(_is_code(case.label or "", diagnosis.classes) for case in cases):
        raise rows[0].error(f'the label "{rows[0].text("label")}" is a number. Name the class as the prob_ columns do.')
    each = [_with_picture(one) if s.trace else one for one, s in zip(diagnosis.each, subjects, strict=True)]
    of_findings = {name: columns.answers(rows) for name, columns in findings.items()}
    first = Predictions(path.name, replace(diagnosis, each=each), of_findings, unused_cells(cases, _used_columns))
    second = _paired(table, cases, compared) if compared else None
    return Trial(path.name, subjects, _groups(cases), left_out, first, second)


def _read(path: Path) -> tuple[Table, list[Case], LeftOut]:
    others = tuple(name for name in ALIASES["label"] if name != "diagnosis")
    try:
        table = read_table(path, required=["label"], aliases={**_ALIASES, "label": others})
    except TableError:  # `diagnosis` may be the answer, so it is the reference only where nothing else is
        table = read_table(path, required=["label"], aliases=_ALIASES)
    return table, *choose_cases(list(cases_in(table, need_files=False)), path.name)


def _naming_column(table: Table) -> str:
    return next(iter(_naming_columns(table)), "case")


def _naming_columns(table: Table) -> list[str]:
    """`source` names the file in a table of `umbo analyze`. Elsewhere it may name a data set."""
    return [
        name
        for name in _NAMING_COLUMNS
        if name in table.columns and (name != "source" or "candidates" in table.columns)
    ]


def _used_columns(table: Table) -> list[str]:
    size = ["width", "height"] if {"width", "height"} <= set(table.columns) else []
    return [_naming_column(table), "duration_s", *size, *columns_of_answers(table), *trace_columns(table)]


def _groups(cases: list[Case]) -> list[int]:
    """Rows that name one file show one ear."""
    first: dict[Path, int] = {}
    return join_ears(
        cases, [first.setdefault(case.path, at) if case.path.name else at for at, case in enumerate(cases)]
    )


def _rows(cases: list[Case]) -> list[Row]:
    return [case.row for case in cases if case.row]


def _is_code(label: str, classes: tuple[str, ...]) -> bool:
    return label.replace(".", "").isdecimal() and label not in classes


def _amount(row: Row, column: str) -> float | None:
    if (value := row.number_in(column)) is not None and value < 0:
        raise row.error(f'{column} "{row.text(column)}" is negative.')
    return value


def _size(row: Row) -> tuple[int, int] | None:
    if not (row.text("width") and row.text("height")):  # a height alone may be the patient's
        return None
    width, height = _amount(row, "width"), _amount(row, "height")
    return (round(width), round(height)) if width and height else None


def _with_picture(answer: Answer) -> Answer:
    """A table tells nothing of frames or thresholds: one frame that shows the drum, and the default thresholds."""
    if not answer.probabilities:
        return answer
    impression = Impression(
        start_s=0,
        end_s=0,
        frame_times_s=(0,),
        probabilities=dict(sorted(answer.probabilities.items(), key=lambda item: -item[1])),
        least_normal=answer.probabilities.get(Condition.NORMAL),
        shows_drum=True,
        scores=Scores(sharpness=0, brightness=0, glare=0),
        outline=None,
    )
    thresholds = Thresholds()
    verdict = judge_impression(impression, thresholds)
    if answer.status:
        verdict = replace(verdict, diagnosis=verdict.candidates[0] if answer.status is Status.READ else None)
    return replace(answer, picture=Picture(verdict, impression, thresholds))


def _paired(first: Table, cases: list[Case], path: Path) -> Predictions:
    """The second table's answers, matched by a column that names the cases in both, or else by order."""
    table, others, _ = _read(path)
    if len(others) != len(cases):
        raise table.error(f"it has {len(others)} labelled cases, and {first.path.name} has {len(cases)}. Use the same.")
    naming = next((column for column in _naming_columns(table) if column in first.columns), None)
    pairs = list(zip(_rows(cases), _rows(others), strict=True))
    if naming and any(ours.text(naming) != theirs.text(naming) for ours, theirs in pairs):
        ours, theirs = _by_name(_rows(cases), naming), _by_name(_rows(others), naming)
        if missing := next((row for name, row in ours.items() if name not in theirs), None):
            raise missing.error(f'the {naming} "{missing.text(naming)}" is not among the cases of {path.name}.')
        pairs = [(row, theirs[name]) for name, row in ours.items()]
    for one, other in pairs:
        if condition_of(one.text("label")) != condition_of(other.text("label")):
            raise other.error(
                f'the label is "{other.text("label")}", but "{one.text("label")}" in row {one.number} of '
                f'{first.path.name}. Give both tables the same labels, and a "case" column to match rows by.'
            )
    name = path.name if path.name != first.path.name else f"{path.absolute().parent.name}/{path.name}"
    rows, unused = [other for _, other in pairs], table.other_columns([*COLUMNS, *_used_columns(table)])
    return Predictions(name, diagnoses_in(table, rows), unused=[row.cells_at(unused) for row in rows])


def _by_name(rows: list[Row], column: str) -> dict[str, Row]:
    named: dict[str, Row] = {}
    for row in rows:
        if (earlier := named.setdefault(row.text(column), row)) is not row:
            raise row.error(f'the {column} "{row.text(column)}" is also in row {earlier.number}. Give each its own.')
    return named

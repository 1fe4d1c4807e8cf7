"""Reading a table of answers."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from umbo.study.report.answers import Answers
from umbo.study.report.cells import listed, read_column, seconds_in
from umbo.study.report.layout import Layout, layout_of
from umbo.study.report.questions import finding_columns, read_diagnosis, read_finding
from umbo.tables import read_table

_REQUIRED = ("reader", "case", "round", "answer", "label", "model")
_ALIASES = {
    "reader": ("reader_id", "rater", "clinician", "participant"),
    "group": ("reader_group", "experience"),
    "case": ("case_id", "image", "image_id"),
    "round": ("session", "phase"),
    "answer": ("response", "reader_answer"),
    "label": ("reference", "truth", "ground_truth", "true_label"),
    "model": ("ai", "model_answer", "ai_answer", "prediction", "model_prediction", "ai_prediction", "predicted"),
    "seconds": ("secs", "time_s", "time_sec", "time_seconds", "duration_s"),
}
_FEW_CASES, _FEW_READERS = 20, 5


def read_answers(path: Path) -> Answers:
    table = read_table(path, required=_REQUIRED, aliases=_ALIASES)
    if not table.rows:
        raise table.error("there are no answers yet.")
    notes = [f'The table has no column "{name}".' for name in ("group", "seconds") if name not in table.columns]
    layout = layout_of(table, notes.append)
    notes += _about_the_design(layout)
    diagnosis = read_diagnosis(layout, notes.append)
    asked = finding_columns(table, notes.append)
    findings = {
        name: question
        for name, columns in asked.items()
        if (question := read_finding(layout, name, columns, diagnosis, notes.append))
    }
    return Answers(
        readers=layout.readers,
        groups=layout.groups,
        group_of_reader=layout.group_of_reader,
        reader=layout.reader,
        case=layout.case,
        shown=layout.shown,
        seconds=layout.arranged(read_column(table, "seconds", seconds_in).mapped(float), np.nan),
        diagnosis=diagnosis,
        findings=findings,
        notes=tuple(notes),
        table=table,
        unused=table.other_columns([*_ALIASES, *(column for name in findings for column in asked[name])]),
    )


def _about_the_design(layout: Layout) -> Iterator[str]:
    once = layout.shown.sum(axis=0) == 1
    if not layout.shown.all(axis=0).any():
        yield "No reader has read a case in both rounds, so the rounds are not compared."
    elif once.any():
        whose = listed(layout.readers[at] for at in np.unique(layout.reader[once]))
        yield (
            f"Assessments made in one round only: {np.count_nonzero(once):,}, by {whose}. They count in their "
            "round's figures, and not in the change between rounds or the use of the advice."
        )
    if len(layout.readers) > 1 and layout.case.max() + 1 == len(layout.case):
        yield "No two readers share a case. If they saw the same image, give it the same name."
    if layout.case.max() + 1 < _FEW_CASES:
        yield f"With fewer than {_FEW_CASES} cases, the intervals and p-values are rough."
    sizes = dict(zip(layout.groups, np.bincount(layout.group_of_reader).tolist(), strict=True))
    if alone := [group for group, size in sizes.items() if size == 1]:
        yield f"Groups of one reader, which have no interval over readers: {listed(alone)}."
    if small := [group for group, size in sizes.items() if 1 < size < _FEW_READERS]:
        yield f"Intervals over readers run narrow in a group of fewer than {_FEW_READERS}: {listed(small)}."

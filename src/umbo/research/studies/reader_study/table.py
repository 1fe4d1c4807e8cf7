"""A study's answers as the table that `umbo study report` takes."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from umbo.io.tables import write_table
from umbo.research.studies.participants import participants_of
from umbo.research.studies.projects import Project, project_answers
from umbo.research.studies.reader_study.design import Design, cases_drawn, first_rounds, reference_of
from umbo.research.studies.reader_study.session import is_overdue
from umbo.research.studies.sets import load_set

_COLUMNS = ("reader", "group", "case", "round", "answer", "label", "model", "seconds", "period", "file")


def write_answers(connection: Connection, project: Project, path: Path, now_s: float) -> None:
    """A row for each case that a reader has had. One whose time ran out has no answer, and one still open no row."""
    design, classes = Design(**project.settings), load_set(connection, project.set_id).classes
    readers = {one.id: one for one in participants_of(connection, project.id)}
    cases = {case.id: (number, case) for number, case in cases_drawn(connection, project).items()}
    firsts, asked = first_rounds(connection, project), project.question.details
    rows = []
    for given in sorted(project_answers(connection, project.id), key=lambda one: readers[one.participant_id].number):
        if given.answered_s is None:
            if not is_overdue(given.shown_s, design, now_s):
                continue
            given = replace(given, shown_s=0, answered_s=design.time_limit_s)
        reader, (number, case), answer = readers[given.participant_id], cases[given.case_id], given.answer
        row: dict[str, object] = {
            "reader": reader.name,
            "group": reader.group or "readers",
            "case": f"case-{number:03}",
            "round": given.round,
            "answer": answer and answer.diagnosis,
            "label": reference_of(case, classes),
            "model": case.model.top,
            "seconds": round(given.seconds or 0.0, 2),
            "period": 1 if given.round == firsts[reader.id] else 2,
            "file": case.name,
        }
        parts = {"answer": answer.findings if answer else {}, "label": case.findings, "model": case.model.top_findings}
        rows.append(row | {f"{name}_{part}": said.get(name) for name in asked for part, said in parts.items()})
    write_table(path, [*_COLUMNS, *(f"{name}_{part}" for name in asked for part in ("answer", "label", "model"))], rows)

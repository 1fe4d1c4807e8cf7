"""Slips in a table of answers that would give a wrong result if they were scored."""

from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from umbo.arrays import Integers
from umbo.study.report.cells import Column, listed
from umbo.study.report.layout import Layout
from umbo.tables import Row, Table
from umbo.vocabulary import DIAGNOSES, agrees


def refuse_other_terms(table: Table, name: str, column: Column[str], classes: tuple[str, ...]) -> None:
    """Codes in one column and names in another would score 0%."""
    said = dict.fromkeys(filter(None, column.values))
    if said and not any(agrees(one, label) for one in said for label in classes) and not {*said, *classes} <= DIAGNOSES:
        raise table.error(
            f"nothing under {name} matches a label: it has {listed(said)}, and the labels are {listed(classes)}. "
            "Name the classes alike in both columns."
        )


def refuse_second_answers(layout: Layout, column: str, answer: Integers) -> None:
    for at in np.flatnonzero(answer != answer[layout.original])[:1]:
        row, first = layout.table.rows[at], layout.table.rows[layout.original[at]]
        raise row.error(
            f'reader "{row.text("reader")}" has a second {column} for case "{row.text("case")}" in this round: '
            f'"{row.text(column)}" here and "{first.text(column)}" in row {first.number}. Remove one of the rows.'
        )


def refuse_misspellings(table: Table, name: str, column: Column[str], in_use: set[str]) -> None:
    """A slip of the keys would be scored as a wrong diagnosis."""
    known = sorted(in_use & DIAGNOSES)
    for value in dict.fromkeys(column.values):
        alike = [] if value in DIAGNOSES else [one for one in known if abs(len(one) - len(value)) <= 1]
        for meant in get_close_matches(value, alike, n=1, cutoff=0.8):
            row = next(rows_with(table, column, {value}))
            raise row.error(f'the {name} "{row.text(name)}" looks like a misspelling of {meant}. Correct it.')


def rows_with(table: Table, column: Column[str], values: set[str]) -> Iterator[Row]:
    return (table.rows[at] for at in np.flatnonzero(column.mapped(values.__contains__)))

"""The audited cases as a table that `train`, `adapt` and `evaluate` take as it is."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from umbo.datasets.audit import Audit
from umbo.datasets.cases import COLUMNS, Case
from umbo.datasets.collection import Collection
from umbo.datasets.paths import seen_from
from umbo.datasets.unused import headers_of, unused_cells
from umbo.tables import Row, write_table
from umbo.tables.columns import extra_columns
from umbo.tympanometry.columns import tympanogram_columns

_ADDED = ("given_split", "problem")


def other_cells(collection: Collection) -> list[dict[str, str]]:
    """Each case's further columns, under names that several tables share. Raises when one occurs twice in a table."""
    unheaded = unused_cells(collection.cases, lambda table: table.columns)
    found = [_named_cells(case.row) | rest for case, rest in zip(collection.cases, unheaded, strict=True)]
    names = extra_columns(headers_of(found), (*COLUMNS, *_ADDED))
    return [{name: cells.get(header, "") for header, name in names.items()} for cells in found]


def _named_cells(row: Row | None) -> dict[str, str]:
    """What an earlier audit added is made anew."""
    if row is None:
        return {}
    own = (*COLUMNS, *_ADDED) if set(_ADDED) <= set(row.table.columns) else COLUMNS
    return {column: row.text(column) for column in row.table.columns if column not in own}


def write_manifest(path: Path, audit: Audit, others: Sequence[dict[str, str]]) -> None:
    """Files that cannot be opened are left out."""
    folder = path.parent.resolve()
    conflicting = {entry for ear in audit.conflicts for entry in ear}
    names: dict[int, str] = {}
    rows = []
    for entry, cells in zip(audit.entries, others, strict=True):
        if entry.signature is None:
            continue
        case, file = entry.case, seen_from(folder, entry.case.path)
        group = names.setdefault(entry.group, _group_name(file, entry.signature.digest, entry.group))
        problem = " ".join(filter(None, [entry.obstacle, "conflict" if entry in conflicting else None]))
        own = (file, case.label, case.patient, case.site, group, entry.new_split, case.split, problem)
        rows.append(cells | _moved_tympanogram(case, folder) | dict(zip((*COLUMNS, *_ADDED), own, strict=True)))
    write_table(path, [*COLUMNS, *_ADDED, *others[0]], rows)


def _group_name(file: str, digest: bytes, number: int) -> str:
    """Names differ between manifests, so that several can be used together."""
    return f"g{number + 1}-{hashlib.sha256(os.fsencode(file) + digest).hexdigest()[:6]}"


def _moved_tympanogram(case: Case, folder: Path) -> dict[str, str]:
    if not (row := case.row):
        return {}
    files = {one.name: row.path(one.name) for one in tympanogram_columns(row.table) if row.text(one.name)}
    return {column: seen_from(folder, file) for column, file in files.items() if os.path.isfile(file)}  # noqa: PTH113

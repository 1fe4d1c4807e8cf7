"""The audited cases as a table that `train`, `adapt` and `evaluate` take as it is."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from umbo.datasets.audit import Audit
from umbo.datasets.cases import Case
from umbo.datasets.collection import Collection
from umbo.datasets.paths import seen_from
from umbo.tables import write_table

_COLUMNS = ("path", "label", "patient", "site", "group", "split")
_ADDED = ("given_split", "problem")
_MAY_NAME_A_FILE = "tympanogram"


def other_cells(collection: Collection) -> list[dict[str, str]]:
    """Each case's further columns. Raises when one of them occurs twice in a table."""
    columns = [column for column in collection.columns if column not in (*_COLUMNS, *_ADDED)]
    return [{column: case.row.text(column) if case.row else "" for column in columns} for case in collection.cases]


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
        rows.append(cells | _moved_tympanogram(case, folder) | dict(zip((*_COLUMNS, *_ADDED), own, strict=True)))
    write_table(path, [*_COLUMNS, *_ADDED, *others[0]], rows)


def _group_name(file: str, digest: bytes, number: int) -> str:
    """Names differ between manifests, so that several can be used together."""
    return f"g{number + 1}-{hashlib.sha256(os.fsencode(file) + digest).hexdigest()[:6]}"


def _moved_tympanogram(case: Case, folder: Path) -> dict[str, str]:
    if case.row and case.row.text(_MAY_NAME_A_FILE) and os.path.isfile(file := case.row.path(_MAY_NAME_A_FILE)):  # noqa: PTH113
        return {_MAY_NAME_A_FILE: seen_from(folder, file)}
    return {}

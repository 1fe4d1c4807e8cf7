"""An audit as JSON, as a page, and as a manifest that `train`, `adapt` and `evaluate` take."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, takewhile, zip_longest
from pathlib import Path

from umbo.core.tympanometry.loading import tympanogram_columns
from umbo.io.media.encoding import data_url
from umbo.io.pages import write_page
from umbo.io.tables import Row, write_table
from umbo.io.tables.header import extra_columns
from umbo.research.datasets.audit import Audit, AuditedFile, Entries
from umbo.research.datasets.cases import COLUMNS, Case, Collection, Split, headers_of, seen_from, unused_cells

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


PAGE, MANIFEST, FINDINGS = "audit.html", "manifest.csv", "audit.json"


@dataclass(frozen=True, slots=True)
class Counts:
    """Files by class and by something else."""

    columns: list[str]
    rows: dict[str, Counter[str]]


def findings_of(audit: Audit) -> dict[str, object]:
    return {
        "files": len(audit.entries),
        "groups": [_paths(ear) for ear in audit.repeated],
        "leaks": [_paths(leak.entries) for leak in audit.leaks],
        "conflicts": [_paths(ear) for ear in audit.conflicts],
        "unreadable": [{"path": str(entry.case.path), "reason": entry.error} for entry in audit.unreadable],
        "poor": [{"path": str(entry.case.path), "reason": entry.obstacle} for entry in audit.poor],
        "unlabelled": len(audit.unlabelled),
        "counts": [
            {"label": label, "site": site, "files": count}
            for (label, site), count in Counter((entry.case.label, entry.case.site) for entry in audit.entries).items()
        ],
        "confounded": [asdict(confound) for confound in audit.confounds],
        "cautions": audit.cautions,
    }


def write_report(path: Path, audit: Audit, sources: Sequence[Path]) -> None:
    entries = audit.entries
    one_of_each_ear = {(entry.ear, entry.case.label): entry for entry in entries if entry.signature}.values()
    write_page(
        path,
        "umbo.research.datasets",
        "audit.html",
        audit=audit,
        sources=sources,
        manifest=MANIFEST,
        findings=FINDINGS,
        tests=sum(entry.case.split is Split.TEST for entry in entries),
        by_site=_counts(entries, lambda entry: entry.case.site or "no site"),
        by_split=_counts(entries, lambda entry: entry.new_split or "left out", order=list(Split)),
        ears=Counter(entry.case.label or "" for entry in one_of_each_ear),
        contrasting=_contrasting,
        picture=data_url,
        name=_namer(entries),
    )


def _paths(entries: Entries) -> list[str]:
    return [str(entry.case.path) for entry in entries]


def _counts(
    entries: Iterable[AuditedFile], column_of: Callable[[AuditedFile], str], order: Sequence[str] = ()
) -> Counts:
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        rows[entry.case.label or ""][column_of(entry)] += 1
    columns = list(dict.fromkeys([*order, *sorted(set(chain(*rows.values())))]))
    return Counts(columns, dict(sorted(rows.items(), key=lambda row: (not row[0], row[0]))))


def _contrasting(entries: Entries) -> list[AuditedFile]:
    """Splits and labels take turns, so that the first few pictures show what is wrong."""
    kinds = defaultdict(list)
    for entry in entries:
        kinds[entry.case.split, entry.case.label].append(entry)
    return [entry for turn in zip_longest(*kinds.values()) for entry in turn if entry]


def _namer(entries: Entries) -> Callable[[AuditedFile], str]:
    """Names a file without the folders that all of them share."""
    levels = zip(*(entry.case.path.parent.parts for entry in entries), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return lambda entry: "/".join(entry.case.path.parts[shared:])

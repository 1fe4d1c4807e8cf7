"""The files that a case set is made of, and what is known of each."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from umbo.datasets.cases import Case, cases_in, read_cases
from umbo.errors import UmboError
from umbo.evaluation.findings import finding_in
from umbo.export.research import unfit_for_research
from umbo.model.card import DRUM_FEATURES
from umbo.records import Store
from umbo.records.learning import label_of
from umbo.records.media_files import MEDIA
from umbo.tables import Row, Table, is_table, read_table
from umbo.tables.columns import ALIASES
from umbo.tables.header import column_key
from umbo.vocabulary import NO, YES, Condition, finding_class

MOST_CASES = 10_000


@dataclass(frozen=True, slots=True)
class Candidate:
    case: Case
    name: str
    findings: dict[str, str] = field(default_factory=dict)
    cells: dict[str, str] = field(default_factory=dict)
    capture_id: str | None = None


def from_files(source: Path, store: Store) -> list[Candidate]:
    """A folder of class folders, a plain folder, or a table, which needs no labels."""
    if source.is_file() and is_table(source):
        found = _in_table(read_table(source, required=["path"], aliases=ALIASES))
    else:
        found = [Candidate(case, case.path.relative_to(source).as_posix()) for case in read_cases(source)]
    if not 0 < len(found) <= MOST_CASES:
        raise UmboError(f'"{source}" holds {len(found):,} photos and clips. A case set takes from 1 to {MOST_CASES:,}.')
    return _tied_to_records(found, store)


def from_records(store: Store) -> list[Candidate]:
    """The latest of the ears that an export for research would hold."""
    if not (found := _consented(store)):
        raise UmboError("No confirmed visit has recorded consent, one condition and a good picture.")
    return found[-MOST_CASES:]


def _consented(store: Store) -> list[Candidate]:
    found: list[Candidate] = []
    for visit in store.visits.each():
        for ear in visit.ears:
            if ear.capture and not unfit_for_research(visit, ear):
                case = Case(ear.capture.pictures[0], str(label_of(ear)), patient=visit.entries.patient_id)
                features = ear.findings.model_dump(include=set(DRUM_FEATURES), exclude_none=True)
                known = {name: finding_class(str(value)) for name, value in features.items()}
                found.append(Candidate(case, f"record {len(found) + 1}", known, {"side": ear.side}, ear.capture.id))
    return found


def _tied_to_records(found: list[Candidate], store: Store) -> list[Candidate]:
    """A labelling's manifest can name the records' own pictures. They stay under their patient's consent."""
    paths, media = [one.case.path.resolve() for one in found], store.folder / MEDIA
    if not (inside := [at for at, path in enumerate(paths) if path.is_relative_to(media)]):
        return found
    consented, tied = {one.case.path: one for one in _consented(store)}, found.copy()
    for at in inside:
        if (record := consented.get(paths[at])) is None:
            raise UmboError(
                f'"{found[at].name}" is in Umbo\'s records, and is no confirmed case with consent. Leave it out.'
            )
        case = replace(found[at].case, patient=record.case.patient)
        tied[at] = replace(found[at], case=case, capture_id=record.capture_id)
    return tied


def _in_table(table: Table) -> list[Candidate]:
    present = set(map(column_key, table.columns))
    names = [str(name) for name in (*Condition, *DRUM_FEATURES) if column_key(name) in present]
    return [
        Candidate(case, row.text("path"), _findings(row, names), _cells(row, table))
        for case, row in zip(cases_in(table), table.rows, strict=True)
    ]


def _cells(row: Row, table: Table) -> dict[str, str]:
    """A tympanogram's file is named in full, since the table's folder is not kept."""
    cells = {name: row.text(name) for name in table.columns}
    if cells.get("tympanogram") and os.path.isfile(curve := row.path("tympanogram")):  # noqa: PTH113 - Path.is_file can raise
        cells["tympanogram"] = str(curve.absolute())
    return cells


def _findings(row: Row, names: list[str]) -> dict[str, str]:
    found = {name: value for name in names if (value := finding_in(row, name))}
    for name, value in found.items():
        if name not in DRUM_FEATURES and value not in (YES, NO):
            raise row.error(f'{name} is "{row.text(name)}". Write yes or no, or leave the cell empty.')
    return found

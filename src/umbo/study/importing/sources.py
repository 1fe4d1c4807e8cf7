"""The files that a case set is made of, and what is known of each."""

from dataclasses import dataclass, field
from pathlib import Path

from umbo.datasets.cases import Case, cases_in, read_cases
from umbo.errors import UmboError
from umbo.evaluation.findings import finding_in
from umbo.export.research import unfit_for_research
from umbo.model.card import DRUM_FEATURES
from umbo.records import Store
from umbo.records.learning import label_of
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


def from_files(source: Path) -> list[Candidate]:
    """A folder of class folders, a plain folder, or a table, which needs no labels."""
    if source.is_file() and is_table(source):
        found = _in_table(read_table(source, required=["path"], aliases=ALIASES))
    else:
        found = [Candidate(case, case.path.relative_to(source).as_posix()) for case in read_cases(source)]
    if not 0 < len(found) <= MOST_CASES:
        raise UmboError(f'"{source}" holds {len(found):,} photos and clips. A case set takes from 1 to {MOST_CASES:,}.')
    return found


def from_records(store: Store) -> list[Candidate]:
    """The latest of the ears that an export for research would hold."""
    found = []
    for visit in store.visits.each():
        for ear in visit.ears:
            if ear.capture and not unfit_for_research(visit, ear):
                case = Case(ear.capture.pictures[0], str(label_of(ear)), patient=visit.entries.patient_id)
                features = ear.findings.model_dump(include=set(DRUM_FEATURES), exclude_none=True)
                known = {name: finding_class(str(value)) for name, value in features.items()}
                found.append(Candidate(case, f"record {len(found) + 1}", known, {"side": ear.side}, ear.capture.id))
    if not found:
        raise UmboError("No confirmed visit has recorded consent, one condition and a good picture.")
    return found[-MOST_CASES:]


def _in_table(table: Table) -> list[Candidate]:
    present = set(map(column_key, table.columns))
    names = [str(name) for name in (*Condition, *DRUM_FEATURES) if column_key(name) in present]
    return [
        Candidate(case, row.text("path"), _findings(row, names), {name: row.text(name) for name in table.columns})
        for case, row in zip(cases_in(table), table.rows, strict=True)
    ]


def _findings(row: Row, names: list[str]) -> dict[str, str]:
    found = {name: value for name in names if (value := finding_in(row, name))}
    for name, value in found.items():
        if name not in DRUM_FEATURES and value not in (YES, NO):
            raise row.error(f'{name} is "{row.text(name)}". Write yes or no, or leave the cell empty.')
    return found

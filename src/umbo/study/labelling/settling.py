"""The owner's rulings on disagreements. The labellers' own answers are never changed."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from umbo.records.study_tables.labelling import rulings
from umbo.records.study_tables.shared import study_cases
from umbo.study.labelling.consensus import Ruling, Standing, basis_of
from umbo.study.labelling.labels import labels_of
from umbo.study.labelling.tally import tally_of
from umbo.study.projects import Project
from umbo.study.question import Answer


def settle(connection: Connection, project: Project, case_id: str, answer: Answer, basis: str) -> None:
    checked = project.question.checked(answer)
    _rule_on_one(connection, project, case_id, Ruling(labels_of(checked.diagnosis, checked.findings), basis))


def drop(connection: Connection, project: Project, case_id: str) -> None:
    _rule_on_one(connection, project, case_id, Ruling(None))


def reopen(connection: Connection, project: Project, case_id: str) -> None:
    connection.execute(delete(rulings).filter_by(project_id=project.id, case_id=case_id))


def drop_disputed(connection: Connection, project: Project) -> int:
    """Keep only complete agreement, as the Asan study did. Returns how many went."""
    disputed = tally_of(connection, project).having(Standing.DISPUTED)
    return _rule(connection, project, {item.id: Ruling(None) for item in disputed})


def keep_undisputed(connection: Connection, project: Project) -> int:
    """Where the diagnosis is agreed, leave the disputed findings and features unknown."""
    settled = {
        item.id: Ruling(item.consensus.labels, basis_of(item.answers))
        for item in tally_of(connection, project).having(Standing.DISPUTED)
        if not item.consensus.is_diagnosis_disputed
    }
    return _rule(connection, project, settled)


def reopen_dropped(connection: Connection, project: Project) -> int:
    return connection.execute(delete(rulings).filter_by(project_id=project.id, labels=None)).rowcount


def _rule_on_one(connection: Connection, project: Project, case_id: str, ruling: Ruling) -> None:
    """The case may have been withdrawn since it was shown."""
    if connection.scalar(select(study_cases.c.set_id).where(study_cases.c.id == case_id)) == project.set_id:
        _rule(connection, project, {case_id: ruling})


def _rule(connection: Connection, project: Project, by_case: Mapping[str, Ruling]) -> int:
    rows = [
        {"project_id": project.id, "case_id": case_id, "labels": ruling.labels, "basis": ruling.basis}
        for case_id, ruling in by_case.items()
    ]
    if rows:
        connection.execute(insert(rulings).prefix_with("OR REPLACE"), rows)
    return len(rows)

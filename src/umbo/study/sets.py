"""Case sets: what one import made, and what projects are about."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select

from umbo.errors import UmboError
from umbo.records import NotFoundError, Store
from umbo.records.study_tables.shared import case_sets, projects, study_cases
from umbo.records.withdrawal import delete_study_cases
from umbo.study.cases import StudyCase, add_cases

_COUNTED = (
    select(case_sets, func.count(study_cases.c.id).label("size"), func.count(study_cases.c.label).label("labelled"))
    .outerjoin(study_cases)
    .group_by(case_sets.c.id)
)


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseSet:
    id: str
    name: str
    created_at: datetime
    model: str
    """The identity of the model that read it."""
    classes: list[str]
    """That model's."""
    left_out: list[str]
    """Each file that could not be opened, and why."""
    size: int = 0
    labelled: int = 0


def add_set(connection: Connection, case_set: CaseSet, cases: Sequence[StudyCase]) -> None:
    connection.execute(insert(case_sets).values({name: getattr(case_set, name) for name in case_sets.c.keys()}))  # noqa: SIM118
    add_cases(connection, cases)


def all_sets(connection: Connection) -> list[CaseSet]:
    """Newest first."""
    found = [CaseSet(**row) for row in connection.execute(_COUNTED).mappings()]
    return sorted(found, key=lambda one: one.created_at, reverse=True)


def load_set(connection: Connection, set_id: str) -> CaseSet:
    if row := set_id.isascii() and connection.execute(_COUNTED.where(case_sets.c.id == set_id)).mappings().first():
        return CaseSet(**row)
    raise NotFoundError("There is no such case set. It may have been deleted.")


def delete_set(store: Store, set_id: str) -> None:
    with store.database.writing() as connection:
        load_set(connection, set_id)
        if user := connection.scalar(select(projects.c.name).where(projects.c.set_id == set_id)):
            raise UmboError(f'"{user}" uses these cases. Delete it first.')
        delete_study_cases(connection, study_cases.c.set_id == set_id)
        connection.execute(delete(case_sets).where(case_sets.c.id == set_id))
    store.media.sweep()

"""Take pictures out of every case set, and with them every answer about them."""

from pathlib import Path

from sqlalchemy import ColumnElement, Connection, delete, select

from umbo.records.media_files import release
from umbo.records.study_tables.shared import study_cases
from umbo.records.visit import Visit


def delete_study_cases(connection: Connection, which: ColumnElement[bool]) -> None:
    """Their files go with the next sweep."""
    files = select(study_cases.c.picture, study_cases.c.clip, study_cases.c.outlined).where(which)
    if names := [name for row in connection.execute(files) for name in row if name]:
        release(connection, [Path(name) for name in names])
        connection.execute(delete(study_cases).where(which))


def withdraw_from_studies(connection: Connection, before: Visit, after: Visit) -> None:
    """A consent is one patient's, and covers the captures that are still part of the visit."""
    holds = after.entries.research_consent and after.entries.patient_id == before.entries.patient_id
    if ids := [capture.id for capture in after.captures if capture.withdrawn or not holds]:
        delete_study_cases(connection, study_cases.c.capture_id.in_(ids))

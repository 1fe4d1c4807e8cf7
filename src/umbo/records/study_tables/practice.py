"""The tables that only practice uses."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from umbo.records.schema import metadata

deck_cases = Table(
    "deck_cases",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("role", Text, nullable=False),
    Column("pair", Integer),
    Column("note", Text, nullable=False),
)

"""The tables of labelling."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, LargeBinary, Text

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "rulings",
        _part_of("projects", "project_id", primary_key=True),
        _part_of("study_cases", "case_id", primary_key=True, index=True),
        Column("labels", JSON),
        Column("basis", Text),
    )
    op.create_table(
        "mapped_frames",
        _part_of("projects", "project_id", primary_key=True),
        _part_of("study_cases", "case_id", primary_key=True, index=True),
        Column("time_s", Float, primary_key=True),
        Column("cluster", Integer, nullable=False),
        Column("x", Float, nullable=False),
        Column("y", Float, nullable=False),
        Column("tile", Integer),
        Column("jpeg", LargeBinary),
    )
    op.create_index("ix_mapped_frames_map", "mapped_frames", ["project_id", "cluster", "tile", "x", "y"])
    op.create_table(
        "cluster_verdicts",
        Column("id", Integer, primary_key=True),
        _part_of("projects", "project_id", index=True),
        _part_of("participants", "participant_id", index=True, nullable=True),
        Column("cluster", Integer, nullable=False),
        Column("accepted", Boolean, nullable=False),
    )


def _part_of(
    table: str, name: str, *, primary_key: bool = False, index: bool = False, nullable: bool = False
) -> Column[str]:
    parent = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Text, parent, primary_key=primary_key, index=index, nullable=nullable)

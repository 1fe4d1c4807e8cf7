"""The tables that only labelling uses."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, Table, Text

from umbo.records.schema import metadata

rulings = Table(
    "rulings",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("labels", JSON(none_as_null=True)),
    Column("basis", Text),
)

mapped_frames = Table(
    "mapped_frames",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("time_s", Float, primary_key=True),
    Column("cluster", Integer, nullable=False),
    Column("x", Float, nullable=False),
    Column("y", Float, nullable=False),
    Column("tile", Integer),  # its place in the cluster's grid, if it has one
    Column("jpeg", LargeBinary),
    Index("ix_mapped_frames_map", "project_id", "cluster", "tile", "x", "y"),  # draws the map without reading a JPEG
)

cluster_verdicts = Table(
    "cluster_verdicts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("participant_id", Text, ForeignKey("participants.id", ondelete="CASCADE"), index=True),  # null: the owner
    Column("cluster", Integer, nullable=False),
    Column("accepted", Boolean, nullable=False),
)

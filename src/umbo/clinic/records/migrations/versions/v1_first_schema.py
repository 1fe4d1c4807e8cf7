"""Patients, visits, captures, amendments and settings."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Date, Float, ForeignKey, Integer, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "patients",
        Column("id", Text, primary_key=True),
        Column("version", Integer, nullable=False),
        Column("created_at", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("identifier", Text, nullable=False),
        Column("birth_date", Date),
        Column("sex", Text),
        Column("identifier_key", Text, unique=True),
        Column("search_key", Text, nullable=False),
    )
    op.create_table(
        "visits",
        Column("id", Text, primary_key=True),
        Column("version", Integer, nullable=False),
        Column("stage", Text, nullable=False),
        Column("patient_id", Text, ForeignKey("patients.id", ondelete="CASCADE"), index=True),
        Column("started_s", Float, nullable=False, index=True),
        Column("started_at", Text, nullable=False),
        Column("saved_at", Text),
        Column("confirmed_by", Text),
        Column("confirmed_at", Text),
        Column("hides_reading", Boolean, nullable=False),
        Column("shown_sides", JSON, nullable=False),
        Column("blind_sides", JSON, nullable=False),
        Column("entries", JSON, nullable=False),
    )
    op.create_index("ix_visits_stage", "visits", ["stage", "started_s"])
    op.create_table(
        "captures",
        Column("id", Text, primary_key=True),
        Column("visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("position", Integer, nullable=False),
        Column("side", Text, nullable=False),
        Column("made_at", Text, nullable=False),
        Column("withdrawn", Boolean, nullable=False),
        Column("pictures", JSON, nullable=False),
        Column("original", Text),
        Column("original_name", Text, nullable=False),
        Column("edit", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("evidence", JSON, nullable=False),
        Column("reading", JSON, nullable=False),
    )
    op.create_table(
        "amendments",
        Column("id", Integer, primary_key=True),
        Column("visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), index=True),
        Column("patient_id", Text, ForeignKey("patients.id", ondelete="CASCADE"), index=True),
        Column("made_at", Text, nullable=False),
        Column("by", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("changes", JSON, nullable=False),
        Column("earlier", JSON, nullable=False),
    )
    op.create_table(
        "loose_media",
        Column("name", Text, primary_key=True),
        Column("delete_after_s", Float, nullable=False),
    )
    op.create_table(
        "settings",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )

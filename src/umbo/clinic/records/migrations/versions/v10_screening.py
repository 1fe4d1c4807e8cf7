"""Screening days, with their class lists and visits."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Date, Float, ForeignKey, Integer, Text

revision = "10"
down_revision = "9"


def upgrade() -> None:
    op.create_table(
        "screening_days",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("held_on", Date, nullable=False),
    )
    op.create_table(
        "listed_children",
        Column("id", Integer, primary_key=True),
        Column("day_id", Text, ForeignKey("screening_days.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("patient_id", Text, ForeignKey("patients.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("group", Text, nullable=False),
        Column("number", Text, nullable=False),
        Column("age_months", Float),
        Column("is_new", Boolean, nullable=False),
        Column("is_absent", Boolean, nullable=False),
    )
    op.create_table(
        "screening_visits",
        Column("visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), primary_key=True),
        Column("day_id", Text, ForeignKey("screening_days.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("outcome", JSON(none_as_null=True)),
    )

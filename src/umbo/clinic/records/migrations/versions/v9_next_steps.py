"""A visit keeps its plan and the protocol that made it, a step is followed up, and a patient has a language."""

from alembic import op
from sqlalchemy import JSON, Column, Date, ForeignKey, Text

revision = "9"
down_revision = "8"


def upgrade() -> None:
    op.add_column("patients", Column("language", Text))
    op.add_column("visits", Column("plan", JSON(none_as_null=True)))
    op.create_table(
        "protocols",
        Column("version", Text, primary_key=True),
        Column("text", Text, nullable=False),
        Column("added_at", Text, nullable=False),
        Column("approved_by", Text),
        Column("approved_at", Text),
    )
    op.create_table(
        "follow_ups",
        Column("id", Text, primary_key=True),
        Column("visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("key", Text, nullable=False),
        Column("step", JSON, nullable=False),
        Column("action", Text, nullable=False),
        Column("due_on", Date, nullable=False),
        Column("outcome", Text),
        Column("closed_at", Text),
        Column("closed_by", Text),
        Column("note", Text),
        Column("later_visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), index=True),
    )
    op.create_index("ix_follow_ups_open", "follow_ups", ["outcome", "action", "due_on", "id"])
    op.create_index("ix_follow_ups_closed", "follow_ups", ["closed_at", "id"])

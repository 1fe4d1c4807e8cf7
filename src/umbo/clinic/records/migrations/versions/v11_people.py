"""People's accounts, and the log of who did what."""

from alembic import op
from sqlalchemy import Boolean, Column, Integer, Text

revision = "11"
down_revision = "10"


def upgrade() -> None:
    op.create_table(
        "accounts",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text),
        Column("password_hash", Text, nullable=False),
        Column("added_at", Text, nullable=False),
    )
    op.create_table(
        "log",
        Column("id", Integer, primary_key=True),
        Column("made_at", Text, nullable=False),
        Column("by", Text, nullable=False),
        Column("is_typed", Boolean, nullable=False),
        Column("deed", Text, nullable=False),
        Column("detail", Text, nullable=False),
        Column("patient_id", Text, index=True),
        Column("visit_id", Text, index=True),
    )

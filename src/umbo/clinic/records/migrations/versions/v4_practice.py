"""Each deck's cases, with their parts and teaching notes."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Integer, Text

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "deck_cases",
        Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
        Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), primary_key=True, index=True),
        Column("role", Text, nullable=False),
        Column("pair", Integer),
        Column("note", Text, nullable=False),
    )

"""A visit knows which draft last changed it, and a part of a capture knows what it was cut from."""

from alembic import op
from sqlalchemy import JSON, Column, Text

revision = "8"
down_revision = "7"


def upgrade() -> None:
    op.add_column("visits", Column("sender", JSON(none_as_null=True)))
    op.add_column("captures", Column("cut_from", Text))
    op.add_column("captures", Column("excerpt", JSON(none_as_null=True)))

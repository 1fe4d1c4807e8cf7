"""Second opinions: known addresses, the visits sent to them, and the cases received from them."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, LargeBinary, Text

revision = "12"
down_revision = "11"


def upgrade() -> None:
    op.create_table(
        "contacts",
        Column("address", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("is_removed", Boolean, nullable=False),
        Column("last_file", Text),
    )
    op.create_table(
        "reviews",
        Column("id", Text, primary_key=True),
        Column("visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), nullable=False, index=True),
        Column("address", Text, ForeignKey("contacts.address"), nullable=False),
        Column("request", JSON, nullable=False),
        Column("asked_at", Text, nullable=False),
        Column("is_waiting", Boolean, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("digest", Text, nullable=False),
        Column("sent_at", Text),
        Column("opinions", JSON, nullable=False),
        Column("applied", JSON(none_as_null=True)),
    )
    op.create_table(
        "received_cases",
        Column("id", Text, primary_key=True),
        Column("address", Text, ForeignKey("contacts.address"), nullable=False),
        Column("revision", Integer, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("urgency", Integer),
        Column("examined_s", Float),
        Column("reply_revision", Integer),
        Column("reply_sent_s", Float),
        Column("reply", JSON(none_as_null=True)),
        Column("content", JSON(none_as_null=True)),
    )
    op.create_table(
        "received_media",
        Column("case_id", Text, ForeignKey("received_cases.id", ondelete="CASCADE"), primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("side", Text, nullable=False),
        Column("is_clip", Boolean, nullable=False),
        Column("content", LargeBinary, nullable=False),
    )

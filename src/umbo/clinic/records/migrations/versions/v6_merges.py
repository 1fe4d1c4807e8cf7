"""A patient's duplicate record can be merged into another, and remembers the visits that it brought."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Text

revision = "6"
down_revision = "5"


def upgrade() -> None:
    with op.batch_alter_table("patients") as patients:
        for name in ("merged_into", "merged_at", "merged_by"):
            patients.add_column(Column(name, Text))
        patients.create_foreign_key("fk_patients_merged_into", "patients", ["merged_into"], ["id"], ondelete="CASCADE")
    for name in ("merged_into", "created_at"):
        op.create_index(f"ix_patients_{name}", "patients", [name])
    op.create_table(
        "merged_visits",
        Column("patient_id", Text, ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True),
        Column("visit_id", Text, ForeignKey("visits.id", ondelete="CASCADE"), primary_key=True, index=True),
    )

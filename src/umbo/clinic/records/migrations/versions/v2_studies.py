"""Case sets, projects, participants, answers, and the cases and turns of reader studies."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Column, Float, ForeignKey, Integer, LargeBinary, Text

revision = "2"
down_revision = "1"


def _part_of(name: str, table: str, **options: Any) -> Column[str]:
    return Column(name, Text, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _required(**kinds: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in kinds.items()]


def upgrade() -> None:
    op.create_table(
        "case_sets",
        Column("id", Text, primary_key=True),
        *_required(name=Text, created_at=Text, model=Text, classes=JSON, left_out=JSON),
    )
    op.create_table(
        "study_cases",
        Column("id", Text, primary_key=True),
        _part_of("set_id", "case_sets", index=True),
        Column("capture_id", Text, ForeignKey("captures.id"), index=True),
        Column("label", Text),
        Column("picture", Text, nullable=False, index=True),
        *(Column(name, Text, index=True) for name in ("clip", "outlined")),
        *_required(ear=Integer, facts=JSON, likeness=LargeBinary),
    )
    op.create_table(
        "projects",
        Column("id", Text, primary_key=True),
        Column("set_id", Text, ForeignKey("case_sets.id"), nullable=False, index=True),
        *_required(use=Text, name=Text, created_at=Text, question=JSON, settings=JSON),
    )
    op.create_table(
        "participants",
        Column("id", Text, primary_key=True),
        _part_of("project_id", "projects", index=True),
        *_required(number=Integer, name=Text, group=Text),
        Column("key", Text),
        *(Column(name, Text, unique=True) for name in ("key_digest", "door")),
    )
    op.create_table(
        "answers",
        _part_of("participant_id", "participants", primary_key=True),
        Column("round", Text, primary_key=True),
        _part_of("case_id", "study_cases", primary_key=True, index=True),
        *(Column(name, Float) for name in ("shown_s", "answered_s")),
        Column("answer", JSON),
    )
    op.create_table(
        "turns",
        _part_of("participant_id", "participants", primary_key=True),
        Column("position", Integer, primary_key=True),
        *_required(round=Text),
        _part_of("case_id", "study_cases", index=True),
    )
    op.create_table(
        "drawn_cases",
        _part_of("project_id", "projects", primary_key=True),
        _part_of("case_id", "study_cases", primary_key=True, index=True),
        *_required(number=Integer),
    )

"""Case sets, the projects that use them, their participants, and their answers."""

from sqlalchemy import JSON, Column, Float, ForeignKey, Integer, LargeBinary, Table, Text

from umbo.records.schema import Moment, metadata

case_sets = Table(
    "case_sets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("model", Text, nullable=False),
    Column("classes", JSON, nullable=False),
    Column("left_out", JSON, nullable=False),
)

study_cases = Table(
    "study_cases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("set_id", Text, ForeignKey("case_sets.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("capture_id", Text, ForeignKey("captures.id"), index=True),  # no cascade: its files must be released first
    Column("label", Text),
    Column("ear", Integer, nullable=False),
    Column("picture", Text, nullable=False, index=True),  # names of media files
    Column("clip", Text, index=True),
    Column("outlined", Text, index=True),
    Column("facts", JSON, nullable=False),
    Column("likeness", LargeBinary, nullable=False),
)

projects = Table(
    "projects",
    metadata,
    Column("id", Text, primary_key=True),
    Column("use", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("set_id", Text, ForeignKey("case_sets.id"), nullable=False, index=True),
    Column("created_at", Moment, nullable=False),
    Column("question", JSON, nullable=False),
    Column("settings", JSON, nullable=False),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("number", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("key", Text),
    Column("key_digest", Text, unique=True),
    Column("door", Text, unique=True),
)

answers = Table(
    "answers",
    metadata,
    Column("participant_id", Text, ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("round", Text, primary_key=True),
    Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("shown_s", Float),
    Column("answered_s", Float),
    Column("answer", JSON(none_as_null=True)),
)

turns = Table(
    # A reader study's order of cases, for each reader. It is drawn when the reader is added.
    "turns",
    metadata,
    Column("participant_id", Text, ForeignKey("participants.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("round", Text, nullable=False),
    Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), nullable=False, index=True),
)

drawn_cases = Table(
    "drawn_cases",
    metadata,
    Column("project_id", Text, ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True),
    Column("case_id", Text, ForeignKey("study_cases.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("number", Integer, nullable=False),
)

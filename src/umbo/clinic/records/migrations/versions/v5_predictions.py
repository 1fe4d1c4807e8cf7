"""A capture keeps a prediction made of segments, and a study's case an embedding."""

import json
from typing import Any

from alembic import op
from sqlalchemy import text

revision = "5"
down_revision = "4"

_AT_A_TIME = 500


def upgrade() -> None:
    op.alter_column("captures", "evidence", new_column_name="prediction")
    op.alter_column("study_cases", "likeness", new_column_name="embedding")
    connection, last = op.get_bind(), ""
    page = text("SELECT id, prediction FROM captures WHERE id > :last ORDER BY id LIMIT :count")
    while rows := connection.execute(page, {"last": last, "count": _AT_A_TIME}).all():
        changed = [{"id": row.id, "prediction": json.dumps(_prediction(json.loads(row.prediction)))} for row in rows]
        connection.execute(text("UPDATE captures SET prediction = :prediction WHERE id = :id"), changed)
        last = rows[-1].id


def _prediction(old: dict[str, Any]) -> dict[str, Any]:
    segments, dropped = old.pop("impressions", []), old.pop("stays_dropped", 0)
    for segment in segments:
        # Of the single frames, only the lowest probability of `normal` was kept.
        least_normal = segment.pop("least_normal")
        segment["frame_probabilities"] = [] if least_normal is None else [{"normal": least_normal}]
    return old | {"segments": segments, "segments_dropped": dropped}

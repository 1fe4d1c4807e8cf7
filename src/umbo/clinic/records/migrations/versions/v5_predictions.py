"""A capture keeps a prediction made of segments, and a study's case an embedding."""

import json
from collections.abc import Callable
from typing import Any

from alembic import op
from sqlalchemy import text

revision = "5"
down_revision = "4"

_AT_A_TIME = 500


def upgrade() -> None:
    op.alter_column("captures", "evidence", new_column_name="prediction")
    op.alter_column("study_cases", "likeness", new_column_name="embedding")
    _convert("captures", "prediction", _prediction)
    _convert("amendments", "earlier", _earlier)


def _convert(table: str, column: str, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    connection, last = op.get_bind(), 0
    page = text(f"SELECT rowid, {column} FROM {table} WHERE rowid > :last ORDER BY rowid LIMIT {_AT_A_TIME}")
    while rows := connection.execute(page, {"last": last}).all():
        changed = [{"row": row, "value": json.dumps(change(json.loads(value)))} for row, value in rows]
        connection.execute(text(f"UPDATE {table} SET {column} = :value WHERE rowid = :row"), changed)
        last = rows[-1][0]


def _earlier(record: dict[str, Any]) -> dict[str, Any]:
    for capture in record.get("captures", ()):
        capture["prediction"] = _prediction(capture.pop("evidence"))
    return record


def _prediction(old: dict[str, Any]) -> dict[str, Any]:
    segments, dropped = old.pop("impressions", []), old.pop("stays_dropped", 0)
    for segment in segments:
        # Of the single frames, only the lowest probability of `normal` was kept.
        least_normal = segment.pop("least_normal")
        segment["frame_probabilities"] = [] if least_normal is None else [{"normal": least_normal}]
    return old | {"segments": segments, "segments_dropped": dropped}

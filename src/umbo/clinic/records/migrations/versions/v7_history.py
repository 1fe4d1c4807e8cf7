"""An amendment says what stood before it, a moved visit forgets its first patient, and the clinic gets an id."""

import json
from typing import Any
from uuid import uuid4

from alembic import op
from sqlalchemy import JSON, Column, Connection, Text, text

revision = "7"
down_revision = "6"

MOVE = "patient_id"
_PERSONAL: dict[str, object] = {"note": "", "age_months": None, "symptoms": [], "red_flags": []}
_ENTRIES = {"Patient": MOVE, "Note": "note", "Age": "age_months", "Symptoms": "symptoms", "Red flags": "red_flags"}
_SET = text("INSERT OR REPLACE INTO settings VALUES (:name, :value)")
_REWRITE = text("""
    UPDATE amendments SET reason = :reason, changes = :changes, earlier = :earlier, statements = :statements,
        confirmed_by = :confirmed_by, confirmed_at = :confirmed_at
    WHERE id = :id
""")


def upgrade() -> None:
    op.add_column("amendments", Column("confirmed_by", Text))
    op.add_column("amendments", Column("confirmed_at", Text))
    op.add_column("amendments", Column("statements", JSON, nullable=False, server_default="[]"))
    connection = op.get_bind()
    connection.execute(_SET, {"name": "clinic_id", "value": json.dumps(str(uuid4()))})
    for visit_id in connection.scalars(text("SELECT DISTINCT visit_id FROM amendments WHERE visit_id NOTNULL")).all():
        stored = text("SELECT * FROM amendments WHERE visit_id = :visit ORDER BY id")
        rows = [_completed(dict(row)) for row in connection.execute(stored, {"visit": visit_id}).mappings()]
        if any(change["entry"] == MOVE for row in rows for change in row["changes"]):
            _forget(connection, visit_id, rows)
        for row in rows:
            connection.execute(
                _REWRITE, row | {key: json.dumps(row[key]) for key in ("changes", "earlier", "statements")}
            )


def _completed(row: dict[str, Any]) -> dict[str, Any]:
    earlier = json.loads(row["earlier"])
    changes = [change | {"entry": _ENTRIES.get(change["what"], "")} for change in json.loads(row["changes"])]
    entries = earlier["entries"]
    # A flag that followed from the age is only in the words.
    held = {
        "red_flags": any(change["entry"] == "red_flags" and change["before"] for change in changes),
        "symptoms": entries["symptoms"],
    }
    for side in ("right", "left"):
        findings, trace = entries[side]["findings"], entries[side]["tympanogram"]
        pictured = any(capture["side"] == side and not capture["withdrawn"] for capture in earlier["captures"])
        held |= {
            f"{side}/findings": pictured or trace or any(findings.values()),
            f"{side}/tympanogram": trace,
            f"{side}/picture": pictured,
            **{f"{side}/{condition}": True for condition in findings["conditions"]},
        }
    stood = {key: earlier[key] for key in ("confirmed_by", "confirmed_at")}
    return row | stood | {"changes": changes, "earlier": earlier, "statements": [key for key in held if held[key]]}


def _forget(connection: Connection, visit_id: str, rows: list[dict[str, Any]]) -> None:
    last_move = max(at for at, row in enumerate(rows) if any(c["entry"] == MOVE for c in row["changes"]))
    inherited = dict(_PERSONAL)
    for at, row in enumerate(rows):
        row["earlier"]["entries"] |= inherited
        if at <= last_move:
            row["reason"] = row["reason"] and "The reason is not kept, as it could name another patient."
            for capture in row["earlier"]["captures"]:
                capture.pop("reading", None)  # which was worded for an age
        if at < last_move:
            row["changes"] = [change for change in row["changes"] if change["entry"] not in _PERSONAL]
        for change in row["changes"]:
            if change["entry"] in inherited:
                change["before"] = change["before"] and "another patient's"
                del inherited[change["entry"]]
    ageless = "UPDATE captures SET reading = json_set(reading, '$.age_months', NULL)"
    connection.execute(text(f"{ageless} WHERE visit_id = :visit AND withdrawn"), {"visit": visit_id})
    connection.execute(_SET, {"name": "needs_scrub", "value": json.dumps(visit_id)})

"""An amendment says what stood before it, a moved visit forgets its first patient, and the clinic gets an id."""

import json
from typing import Any
from uuid import uuid4

from alembic import op
from sqlalchemy import JSON, Column, Connection, Text, text

from umbo.clinic.records.moved_visits import MOVE, forget_earlier_patients

revision = "7"
down_revision = "6"

_ENTRIES = {"Patient": MOVE, "Note": "note", "Age": "age_months", "Symptoms": "symptoms", "Red flags": "red_flags"}
_OF_A_STUDY_CASE = ("answers", "turns", "drawn_cases", "rulings", "mapped_frames", "deck_cases")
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
        if moves := [at for at, row in enumerate(rows) if any(c["entry"] == MOVE for c in row["changes"])]:
            if all(row["earlier"]["entries"]["research_consent"] for row in rows[moves[-1] :]):
                _end_consent(connection, visit_id, rows[moves[-1]])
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
    forget_earlier_patients(rows)
    ageless = "UPDATE captures SET reading = json_set(reading, '$.age_months', NULL)"
    connection.execute(text(f"{ageless} WHERE visit_id = :visit AND withdrawn"), {"visit": visit_id})
    connection.execute(_SET, {"name": "needs_scrub", "value": json.dumps(visit_id)})


def _end_consent(connection: Connection, visit_id: str, move: dict[str, Any]) -> None:
    """It came along with the visit. The copies in case sets go with it, and nothing cascades in a migration."""
    move["changes"].append({"what": "Research consent", "before": "given", "after": "not given", "entry": ""})
    captures = "SELECT id FROM captures WHERE visit_id = :visit"
    cases = f"FROM study_cases WHERE capture_id IN ({captures})"
    for statement in (
        "UPDATE visits SET entries = json_set(entries, '$.research_consent', json('false')) WHERE id = :visit",
        *(
            f"INSERT OR REPLACE INTO loose_media SELECT {file}, 0 {cases} AND {file} NOTNULL"
            for file in ("picture", "clip", "outlined")
        ),
        *(f"DELETE FROM {table} WHERE case_id IN (SELECT id {cases})" for table in _OF_A_STUDY_CASE),
        f"DELETE {cases}",
    ):
        connection.execute(text(statement), {"visit": visit_id})

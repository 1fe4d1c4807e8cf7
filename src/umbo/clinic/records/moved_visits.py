"""A visit that was moved keeps its ears' history, and loses what that history said of the patient before."""

from collections.abc import Sequence
from typing import Any

from umbo.language import gettext

MOVE, PLAN = "patient_id", "plan"
_PERSONAL: dict[str, object] = {
    "note": "",
    "age_months": None,
    "symptoms": [],
    "symptom_days": None,
    "answers": {},
    "red_flags": [],
    "overrule": None,
}
"""The entries that tell of a person and not of an ear, each with its empty value."""


def forget_earlier_patients(amendments: Sequence[dict[str, Any]]) -> None:
    """Change a moved visit's stored amendments, oldest first, in place.

    An entry that came along with the visit is the earlier patient's until it is first changed, which may be long
    after the move.
    """
    last_move = max(at for at, row in enumerate(amendments) if any(c["entry"] == MOVE for c in row["changes"]))
    inherited = dict(_PERSONAL)
    for at, row in enumerate(amendments):
        row["earlier"]["entries"] |= inherited
        if at <= last_move:
            row["reason"] = row["reason"] and gettext("The reason is not kept, as it could name another patient.")
            for capture in row["earlier"]["captures"]:
                capture.pop("reading", None)  # which was worded for an age
            row["earlier"]["plan"] = None  # which came of their history
            row["changes"] = [change for change in row["changes"] if change["entry"] != PLAN]
        if at < last_move:
            row["changes"] = [change for change in row["changes"] if change["entry"] not in _PERSONAL]
        for change in row["changes"]:
            if change["entry"] in inherited:
                change["before"] = change["before"] and gettext("another patient's")
                del inherited[change["entry"]]

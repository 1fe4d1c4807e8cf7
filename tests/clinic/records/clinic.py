"""Synthetic visits, made as the room makes them."""

from datetime import timedelta
from unittest.mock import patch

import numpy as np

from tests.predictions import prediction, segment
from umbo.clinic.records import Entries, Findings, NewCapture, Person
from umbo.clinic.records.drafts import Draft, Reference, Signature
from umbo.clinic.records.overrule import Overrule, key_of, replaceable
from umbo.clinic.records.patient import new_id, now
from umbo.clinic.records.rules import OTHER
from umbo.core.tympanometry.entry import parse_entry
from umbo.io.media import Frame
from umbo.vocabulary import Side


def marked(width=96, height=64):
    """Red on the left and blue on the right, so that a mirrored copy shows."""
    pixels = np.full((height, width, 3), (40, 60, 220), np.uint8)
    pixels[:, : width // 2] = (220, 60, 40)
    return pixels


def new_capture(side="left", *, pixels=None, frames=1, seen=None, **more):
    return NewCapture(
        **{"id": new_id()} | more,
        side=side,
        prediction=seen or prediction(segment(wax=0.95)),
        frames=[Frame.from_rgb(marked() if pixels is None else pixels)] * frames,
    )


def start(store, entries=None):
    return store.drafts.keep(Draft(Reference(visit=new_id(), key=new_id(), edit=1), entries or Entries()))


def capture(store, visit, side="left", *, by="", **more):
    page = reference(visit)
    holder = store.drafts.add_capture(page, new_capture(side, **more))
    return store.drafts.save(Draft(page, visit.entries), Signature(by=by)) if visit.saved_at else holder


def enter(store, visit, *, by="", reason="", **changes):
    return rearrange(store, visit, entries=visit.entries.changed(**changes), by=by, reason=reason)


def enter_ear(store, visit, side, *, by="", **changes):
    return rearrange(store, visit, entries=visit.entries.with_ear(side, **changes), by=by)


def save(store, visit, **signature):
    return store.drafts.save(Draft(reference(visit), visit.entries), Signature(**signature))


def answer(store, visit, side, *conditions, by="", **features):
    return enter_ear(store, visit, side, by=by, findings=Findings(conditions=conditions, **features))


def reference(visit):
    return Reference(visit=visit.id, version=visit.version, key=new_id(), edit=1)


def rearrange(store, visit, *, sides=None, removed=(), entries=None, by="", reason=""):
    """Move or remove captures, as the room does."""
    draft = Draft(reference(visit), entries or visit.entries, sides or {}, frozenset(removed))
    return store.drafts.save(draft, Signature(by=by, reason=reason)) if visit.saved_at else store.drafts.keep(draft)


def move(store, visit, side, *, by=""):
    return rearrange(store, visit, sides={visit.captures[0].id: Side(side)}, by=by)


def swap(store, visit, *, by=""):
    entries = visit.entries.changed(left=visit.entries.right, right=visit.entries.left)
    return rearrange(store, visit, sides={one.id: OTHER[one.side] for one in visit.captures}, entries=entries, by=by)


def saved_visit(store, person=None, *, patient=None, confirmer=None, diagnosis=("perforation",), taken=None, **entries):
    """The left ear, which the model reads as wax."""
    patient = patient or store.patients.add(person or Person(name="Ada Example", birth_date="2019-03-04"))
    visit = answer(store, capture(store, start(store), **taken or {}), "left", *diagnosis)
    visit = enter(store, visit, patient_id=patient.id, examiner="Nurse Example", **entries)
    if confirmer:
        return store.visits.confirm(visit.id, version=visit.version, by=confirmer)
    return save(store, visit)


def dated(
    store, days_ago, patient=None, *, left=(), right=None, hearing=None, tympanogram=None, confirm=True, **entries
):
    """A visit without pictures, of a child. The tests are the left ear's. The right is normal at a first visit."""
    right = right if right is not None else [] if patient else ["normal"]
    patient = patient or store.patients.add(Person(name="Ada Example", birth_date="2019-03-04"))
    ears = {
        "left": {
            "findings": {"conditions": left},
            "hearing": hearing,
            "tympanogram": tympanogram and parse_entry(tympanogram),
        },
        "right": {"findings": {"conditions": right}},
    }
    with patch("umbo.clinic.records.visits.now", lambda: now() - timedelta(days_ago)):
        visit = start(store, Entries(patient_id=patient.id, examiner="Nurse Example", **ears, **entries))
    return save(store, visit, confirm=confirm and bool(left or right))


def overruled(store, visit, action, within_days=None, *, by="Dr Example", reason="Example"):
    seen = [key_of(step) for step in replaceable(visit.plan)]
    overrule = Overrule(action=action, within_days=within_days, by=by, reason=reason, replaces=seen)
    return enter(store, visit, by=by, overrule=overrule)


def media_files(store):
    return {path for path in (store.folder / "media").rglob("*") if path.is_file()}

"""Synthetic villages and their reviewer."""

import sqlite3
from contextlib import closing
from io import BytesIO

from tests.clinic.records.clinic import capture, enter, save, start
from umbo.clinic.exchange.contacts import Contacts
from umbo.clinic.exchange.keys import own_keys
from umbo.clinic.exchange.queue import Queue, State
from umbo.clinic.exchange.receiving import receive
from umbo.clinic.exchange.requests import Requests
from umbo.clinic.exchange.sending import make_file
from umbo.clinic.records import Person
from umbo.clinic.records.reviews import Answer, Request


def address(store):
    return own_keys(store).address


def introduce(village, reviewer, name="Hill village"):
    Contacts(village).add(address(reviewer), "ENT")
    Contacts(reviewer).add(address(village), name)


def two_ears(store, person=None, *, taken=None, **entries):
    """Saved, with no diagnosis. The model reads both ears as wax."""
    patient = store.patients.add(person or Person(name="Ada Example", birth_date="2019-03-04"))
    visit = start(store)
    for side in ("right", "left"):
        visit = capture(store, visit, side, **taken or {})
    return save(store, enter(store, visit, patient_id=patient.id, examiner="Nurse Example", **entries))


def ask(village, reviewer, *visits, **request):
    versions = {visit.id: village.visits.get(visit.id).version for visit in visits}
    Requests(village).ask(versions, str(address(reviewer)), Request(**request))
    return file_for(village, reviewer)


def file_for(store, other):
    return make_file(store, address(other)).content


def take(store, content, expected=None):
    return receive(store, BytesIO(content), expected)


def waiting(reviewer):
    return Queue(reviewer).find(State.WAITING, 1000)


def answer_case(reviewer, case_id, right="normal", left="effusion", action="recheck", days=30, by="Dr Example", **more):
    ears = {
        side: {"retake": True} if said == "retake" else {"findings": {"conditions": [said]}}
        for side, said in {"right": right, "left": left}.items()
    }
    queue, answer = Queue(reviewer), Answer(by=by, action=action, within_days=days, **ears, **more)
    shown = queue.get(case_id)
    queue.answer(
        case_id, answer, revision=shown.case.revision, reply_revision=shown.reply.revision if shown.reply else 0
    )


def everything(folder):
    with closing(sqlite3.connect(folder / "records.sqlite")) as database:
        return list(database.iterdump()), sorted((folder / "media").rglob("*"))

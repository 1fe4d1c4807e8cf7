import re
from base64 import b64decode

import pytest
from starlette.testclient import TestClient

from tests.clinic.exchange.clinics import address, ask, introduce, take, two_ears, waiting
from tests.clinic.records.clinic import enter, saved_visit
from tests.pictures import clip_of, in_speculum
from tests.predictions import prediction, segment
from tests.web.pseudo import PSEUDO
from tests.web.team import add_team, become, hash_quickly
from tests.web.test_language import NAME, untranslated
from umbo.clinic.exchange.contacts import Contacts
from umbo.clinic.exchange.queue import Queue
from umbo.clinic.people import Deed, Role
from umbo.clinic.records import Person
from umbo.language import translated_by
from umbo.web.app import create_app


@pytest.fixture
def village_app(tmp_path, records):
    """`records` and `room` are the reviewer's."""
    app = create_app(tmp_path / "village")
    introduce(app.state.clinic.store, records, "Test")
    yield app
    app.state.clinic.store.close()


@pytest.fixture
def village(village_app):
    return village_app.state.clinic.store


def answer(room, received, **said):
    shown = {"revision": received.case.revision, "reply_revision": received.reply.revision if received.reply else 0}
    form = {"right": ["normal"], "left": ["retake"], "step": "repeat", "by": "Test"} | shown | said
    return room.post(f"/review/cases/{received.id}", json=form)


def test_an_address_is_read_from_its_qr_code(room, records, village_app, village):
    code = b64decode(re.search(r'base64,(.+?)"', TestClient(village_app).get("/review/addresses").text)[1])
    assert room.post("/review/addresses", data={"name": "Renamed"}, files={"picture": code}).status_code == 200
    assert [(one.name, one.address) for one in Contacts(records).all()] == [("Renamed", str(address(village)))]
    own = room.post("/review/addresses", data={"name": "Us", "address": str(address(records))})
    assert "your own address" in own.json()["problem"]


def test_a_hidden_reading_and_its_step_show_only_after_the_answer(room, records, village):
    records.change_settings(hide_reading=True)
    take(records, ask(village, records, two_ears(village)))
    (received,) = waiting(records)

    def told():
        return re.findall(r"suggestion: Wax|See a clinician", room.get(f"/review/cases/{received.id}").text)

    assert told() == []
    assert "Clinician" not in room.get("/review").text
    answer(room, received)
    assert set(told()) == {"suggestion: Wax", "See a clinician"}


def test_a_visit_that_changed_since_it_was_shown_is_not_sent(records, village_app, village):
    visit = two_ears(village)
    enter(village, visit, by="Nurse", note="Not for others")
    form = {"address": str(address(records)), "visits": [f"{visit.id}:{visit.version}"]}
    assert TestClient(village_app).post("/review/send", json=form).status_code == 409
    assert village.visits.get(visit.id).reviews == ()


def test_the_server_says_who_answered_and_an_examiner_sees_no_case(room_app, room, records, village, monkeypatch):
    hash_quickly(monkeypatch)
    team = add_team(clinic := room_app.state.clinic)
    take(records, ask(village, records, two_ears(village)))
    become(room, team[Role.EXAMINER])
    assert "Ada" not in room.get("/review").text
    assert room.get("/review?show=queue").status_code == 403
    become(room, team[Role.CLINICIAN])
    answer(room, received := waiting(records)[0], by="Someone else")
    (entry,) = clinic.log.latest(limit=1)
    assert (entry.deed, entry.by) == (Deed.REVIEWED, team[Role.CLINICIAN].name)
    assert Queue(records).get(received.id).reply.answer.by == entry.by


def test_a_clip_is_served_in_ranges(room, records, village, tmp_path):
    seen = prediction(segment(wax=0.95).model_copy(update={"end_s": 0.5}))
    taken = {"original": clip_of(tmp_path / "ear.mp4", (in_speculum(), 0.5)), "seen": seen}
    take(records, ask(village, records, saved_visit(village, taken=taken), with_clip=True))
    url = re.search(r'<video src="(.+?)"', room.get(f"/review/cases/{waiting(records)[0].id}").text)[1]
    assert room.get(url, headers={"Range": "bytes=4-7"}).content == b"ftyp"
    assert list(records.folder.rglob("upload*")) == []


def test_every_screen_is_translated(room, records, village_app, village):
    sender = TestClient(village_app)
    Contacts(village).add(address(records), NAME)
    visit = two_ears(village, Person(name=NAME, birth_date="2019-03-04"), red_flags=["vertigo"], symptoms=["fever"])
    with translated_by(PSEUDO):
        pages = [sender.get(url).text for url in ("/review/send", "/review/addresses")]
        form = {"address": str(address(records)), "visits": [f"{visit.id}:{visit.version}"], "with_clip": True}
        made = sender.post("/review/send", json=form).json()["go"]
        pages += [sender.get(url).text for url in (made, "/review")]
        files = [("files", (NAME, content)) for content in (sender.get(f"{made}/download").content, b"")]
        pages += [room.post("/review/receive", files=files).json()["html"]]
        answer(room, received := waiting(records)[0])
        pages += [room.get(url).text for url in (f"/review/cases/{received.id}", "/review?show=answered")]
        made = room.post("/review/files", json={"address": str(address(village))}).json()["go"]
        take(village, room.get(f"{made}/download").content)
        pages += [sender.get(url).text for url in ("/review?show=replies", f"/visits/{visit.id}")]
    code = village.visits.get(visit.id).reviews[0].code.lower()  # which may be all letters
    assert set().union(*map(untranslated, pages)) - {code, "qr", "usb", "kb"} == set()

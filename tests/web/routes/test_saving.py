"""Saving a draft or an amendment: all of it or nothing, and once."""

import html
import re
from datetime import timedelta

import pytest

from tests.clinic.records.clinic import capture, media_files, saved_visit, start
from tests.pictures import in_speculum
from tests.web.sending import Tab, after, curve_file
from umbo.clinic.records import Person, Stage
from umbo.clinic.records.patient import now
from umbo.io.media.encoding import as_jpeg

EAR = as_jpeg(in_speculum())
ADA = {"new_patient": {"name": "Ada Lee", "identifier": "A-17"}, "examiner": "N"}
WAX = {"findings": {"conditions": ["wax"]}}
DAY_S = 86_400


def cut(tab, capture_id, part_id):
    part = {"id": part_id, "side": "left", "excerpt": {"crop": {"left": 0.05}}}
    after(tab.client.post(f"/captures/{capture_id}/excerpt", json=tab.reference | part))


def test_with_every_answer_lost_there_is_one_visit_with_all_that_was_entered(room, records):
    tab = Tab(room)
    tab.upload(EAR, "right")
    after(tab.enter(right=WAX))
    late = dict(tab.draft)
    tab.upload(EAR, "left")
    after(tab.enter(red_flags=["vertigo"], note="Dizzy"))
    after(room.post("/room/draft", json=late))
    assert records.visits.get(tab.visit).entries.note == "Dizzy"
    assert after(tab.save(**ADA)) == after(tab.save()) == {"go": after(tab.enter())["go"]}
    (visit,) = records.visits.each(*Stage)
    assert (visit.red_flags, visit.ear("right").findings.diagnosis, len(visit.captures)) == (("vertigo",), "wax", 2)
    assert (records.patients.search(""), visit.amendments) == ([visit.patient], ())
    assert "already saved, without the changes" in tab.save(note="Later").json()["problem"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"confirm": True}, "no diagnosis"),
        ({"new_patient": ADA["new_patient"] | {"birth_date": str(now().date())}}, "after the visit"),
        ({"age": {"count": "4"}}, "Choose weeks"),
    ],
)
def test_a_refused_save_changes_nothing_and_can_be_corrected(room, records, fault, cause):
    tab = Tab(room)
    tab.upload(EAR, waited_s=3 * DAY_S)
    before = records.visits.get(tab.visit)
    assert cause in tab.save(**ADA | fault).json()["problem"]
    assert (records.patients.search(""), records.visits.get(tab.visit)) == ([], before)
    after(tab.save(**ADA, left=WAX, age={}))


def test_a_stale_tab_neither_saves_nor_discards_a_capture_that_it_never_saw(room, records):
    visit = start(records)
    tab, current = Tab(room, visit), capture(records, visit)
    answers = tab.enter(note="Mine"), tab.save(**ADA), room.post("/room/discard", json=tab.reference)
    assert [answer.status_code for answer in answers] == [409] * 3
    assert (records.patients.search(""), records.visits.get(visit.id)) == ([], current)


def test_an_amendment_changes_nothing_until_it_is_saved_and_is_then_one(room, records):
    visit, other = saved_visit(records, confirmer="D"), records.patients.add(Person(name="Bo Ek"))
    tab = Tab(room, visit)
    tab.upload(EAR, "right", id="the-new-one")
    tab.upload(EAR, "right", id="not-wanted")
    shown = after(tab.enter(patient_id=other.id, right=WAX, removed=[visit.captures[0].id, "not-wanted"]))["html"]
    assert "Bo Ek" in shown
    assert "/captures/the-new-one/pictures/0" in shown
    assert records.visits.get(visit.id) == visit
    assert after(tab.save(by="N")) == after(tab.save())
    (amended,) = records.visits.each(*Stage)
    assert (amended.patient, len(amended.amendments), amended.ear("right").capture.id) == (other, 1, "the-new-one")
    assert [one.withdrawn for one in amended.captures] == [True, False]
    assert media_files(records) == {
        *visit.captures[0].pictures,
        *amended.captures[1].pictures,
        amended.captures[1].original,
    }


def test_a_discarded_amendment_leaves_nothing(room, records):
    visit = saved_visit(records)
    tab, files = Tab(room, visit), media_files(records)
    tab.upload(EAR)
    after(room.post("/room/discard", json=tab.reference))
    assert (list(records.visits.each(*Stage)), media_files(records)) == ([visit], files)


def test_an_amendments_capture_is_read_with_the_visits_tympanogram(room, records):
    first = Tab(room)
    traced = {"tympanogram": {"type": "C"}}
    after(first.save(**ADA, left=traced))
    tab = Tab(room, records.visits.get(first.visit))
    tab.upload(EAR)
    after(tab.save(left=traced, by="N"))
    assert records.visits.get(tab.visit).captures[0].reading.tympanogram.type == "C"


def test_an_amendments_curve_is_plotted_before_it_is_stored_and_an_untouched_one_is_no_change(room, records):
    table = "\n".join(["daPa,mL", *(f"{p},{0.8 + 0.6 * 2 ** -((p / 50) ** 2):.3f}" for p in range(-400, 201, 6))])
    tab = Tab(room, saved_visit(records))
    assert 'src="data:image/png' in after(tab.enter(right=curve_file("r.csv", table.encode())))["html"]
    after(tab.save(by="N"))
    visit = records.visits.get(tab.visit)
    curve = html.unescape(re.search('name="curve" value="([^"]+)"', room.get(f"/visits/{visit.id}/examine").text)[1])
    after(Tab(room, visit).save(right={"tympanogram": {"curve": curve}}, by="N"))
    assert (records.visits.get(visit.id).entries, len(records.visits.get(visit.id).amendments)) == (visit.entries, 1)


def test_a_known_name_makes_no_duplicate(room, records):
    saved_visit(records)
    assert "this name exists" in Tab(room).save(new_patient={"name": "example ada"}, examiner="N").json()["problem"]
    after(Tab(room).save(new_patient={"name": "Ada Example", "birth_date": "2001-01-01"}, examiner="N"))


def test_consent_is_not_dropped_in_silence_when_the_patient_changes(room, records):
    tab = Tab(room, saved_visit(records, research_consent=True))
    assert "consent" in tab.save(patient_id="", **ADA, by="N").json()["problem"]
    after(tab.save(research_consent=False))


def test_a_capture_and_its_parts_have_one_side_and_one_date_and_go_together(room, records):
    tab = Tab(room)
    tab.upload(EAR, id="the-whole", waited_s=40 * DAY_S)
    cut(tab, "the-whole", "first-part")
    cut(tab, "first-part", "second-part")
    after(tab.enter(sides={"the-whole": "right"}))
    captures = records.visits.get(tab.visit).captures
    assert [(one.side, one.made_at) for one in captures] == [("right", captures[0].made_at)] * 3
    after(tab.enter(removed=["the-whole"]))
    assert (records.visits.get(tab.visit).captures, media_files(records)) == ((), set())


def test_an_old_draft_shows_its_date_and_takes_that_of_a_new_capture(room, records):
    old, other = Tab(room), Tab(room)
    for tab in (old, other):
        tab.upload(EAR, waited_s=90 * DAY_S)
    assert now() - records.visits.get(old.visit).started_at > timedelta(days=89)
    assert "This visit is dated" in after(old.enter())["html"]
    old.upload(EAR, "right")
    after(other.save(**ADA, today=True))
    assert {visit.started_at.date() for visit in records.visits.each(*Stage)} == {now().date()}
    assert "Captured on" in room.get(f"/visits/{old.visit}/examine").text


def test_examining_a_patient_stores_nothing_yet_and_shows_their_last_picture(room, records):
    last = saved_visit(records, patient=saved_visit(records).patient)
    saved_visit(records)
    shown = room.get(f"/?patient={last.patient.id}").text
    assert (shown.count("/pictures/0"), f"/captures/{last.captures[0].id}/pictures/0" in shown) == (1, True)
    assert records.visits.count(Stage.DRAFT) == 0

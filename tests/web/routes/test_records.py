import io
import re
import zipfile
from datetime import date, timedelta

import pytest

from tests.clinic.export.writing import named
from tests.clinic.records.clinic import answer, capture, enter, enter_ear, rearrange, saved_visit, start
from tests.pictures import drawn_ear
from tests.predictions import prediction, segment
from tests.web.sending import upload
from umbo.clinic.records import Person
from umbo.core.tympanometry.entry import parse_entry

MARKUP = '"><script>alert(1)</script>'


def test_typed_text_stays_text_on_every_page(room, records):
    records.change_settings(clinic_name=MARKUP)
    visit = saved_visit(records, Person(name=MARKUP, identifier=MARKUP), note=MARKUP)
    visit = enter(records, visit, by=MARKUP, examiner=MARKUP)
    urls = ["/visits", f"/visits/{visit.id}", f"/visits/{visit.id}/examine", "/patients", "/settings"]
    duplicate, third = (records.patients.add(Person(name=MARKUP)) for _ in range(2))
    records.merges.merge(duplicate.id, into=visit.patient.id, by=MARKUP)
    urls += [f"/patients/{third.id}/merge", f"/patients/{third.id}/merge/{visit.patient.id}"]
    pages = [room.get(url).text for url in (*urls, f"/patients/{visit.patient.id}")]
    pages += [room.post("/patients/search", json={"query": "alert", "to_choose": c}).json()["html"] for c in (0, 1)]
    for html in pages:
        assert "&lt;script&gt;alert" in html
        assert "<script>alert" not in html


def test_unconfirmed_visits_wait_in_a_list_until_confirmed(room, records):
    waiting = saved_visit(records, Person(name="Waiting Patient"))
    saved_visit(records, Person(name="Finished Patient"), confirmer="Dr B")
    listed = room.get("/visits").text
    assert ("Waiting Patient" in listed, "Finished Patient" in listed) == (True, False)
    room.post(f"/visits/{waiting.id}/confirm", json={"version": waiting.version, "by": "Dr B"})
    assert "Waiting Patient" not in room.get("/visits?stage=unconfirmed").text
    assert records.visits.get(waiting.id).confirmed_by == "Dr B"


@pytest.mark.parametrize(
    ("name", "start"), [("report.pdf", b"%PDF"), ("fhir.json", b"{"), ("dicom.zip", b"PK"), ("note.txt", b"")]
)
def test_exports_come_under_a_name_that_is_not_the_patients(room, records, name, start):
    answer = room.get(f"/visits/{saved_visit(records).id}/{name}")
    assert (answer.status_code, answer.content[: len(start)]) == (200, start)
    assert "Ada" not in str(answer.headers)


def test_research_export_needs_a_confirmed_case_with_consent(room, records):
    saved_visit(records, confirmer="Dr B")
    assert "no confirmed case" in room.post("/research.zip").json()["problem"]
    saved_visit(records, confirmer="Dr B", research_consent=True)
    saved_visit(records, confirmer="Dr B", research_consent=True, taken={"pixels": named(drawn_ear())})
    archive = zipfile.ZipFile(io.BytesIO(room.post("/research.zip").content))
    assert "Ears left out, possible text on the picture: 1." in archive.read("summary.txt").decode()
    names = archive.namelist()
    assert [sum(name.endswith(suffix) for name in names) for suffix in (".csv", ".jpg")] == [1, 1]
    assert not list((records.folder / "scratch").iterdir())


@pytest.mark.parametrize("url", ["/visits/gone", "/patients/gone", "/captures/gone/pictures/0", "/nowhere"])
def test_a_missing_record_gets_a_page_that_says_so(room, url):
    answer = room.get(url, headers={"Accept": "text/html"})
    assert answer.status_code == 404
    assert "There is no such" in answer.text


def test_a_patients_details_are_corrected_once_for_each_version(room, records):
    patient = saved_visit(records).patient
    correction = {"name": "Ada Sample", "birth_date": None, "version": str(patient.version), "by": "Dr B"}
    statuses = [room.post(f"/patients/{patient.id}", json=correction).status_code for _ in range(2)]
    assert (statuses, records.patients.get(patient.id).name) == ([200, 409], "Ada Sample")
    assert "Ada Example" in room.get(f"/patients/{patient.id}").text


@pytest.mark.parametrize("query", ["", "ada"])
def test_paging_shows_each_of_many_namesakes_once(room, records, query):
    added, shown, offsets = [records.patients.add(Person(name="Ada")).id for _ in range(60)], [], ["0"]
    for offset in offsets:
        html = room.post("/patients/search", json={"query": query, "offset": offset}).json()["html"]
        shown += re.findall(r'href="/patients/(\w+)"', html)
        offsets += re.findall(r'id="next-page" data-offset="(\d+)"', html)
    assert (sorted(shown), offsets) == (sorted(added), ["0", "30"])


def test_deleting_says_how_many_visits_go_and_deletes_no_more(room, records):
    patient = saved_visit(records).patient
    url = f"/patients/{patient.id}"
    assert "1 saved visit is deleted for good" in room.get(url).text
    saved_visit(records, patient=patient)
    enter(records, capture(records, start(records)), patient_id=patient.id)
    assert room.post(f"{url}/delete", json={"visits": "1"}).status_code == 409
    html = room.get(url).text
    assert ("2 saved visits are deleted" in html, "1 unsaved examination is deleted" in html) == (True, True)
    room.post(f"{url}/delete", json={"visits": re.search(r'name="visits" value="(\d+)"', html)[1]})
    assert records.patients.search("") == []


def test_a_moved_visit_leaves_a_trace_that_shows_nothing_of_the_second_patient(room, records):
    visit, ben = saved_visit(records), records.patients.add(Person(name="Ben Second", identifier="B-77"))
    entries = visit.entries.changed(patient_id=ben.id, note="Ben's earache")
    rearrange(records, visit, entries=entries, by="Dr Mover", reason="It is Ben's")
    html = room.get(f"/patients/{visit.patient.id}").text
    assert [
        text in html for text in ("Dr Mover", f"Visit of {visit.started_at.day} {visit.started_at:%b %Y, %H:%M}")
    ] == [True, True]
    assert [text for text in ("Ben", "B-77", ben.id, visit.id, "erforation") if text in html] == []
    records.patients.delete(ben.id)
    assert room.get(f"/patients/{visit.patient.id}").text.count("Visit moved") == 1


def test_a_withdrawn_capture_is_put_back_and_read_with_todays_tympanogram(room, records):
    visit = saved_visit(records)
    capture_id, url = visit.captures[0].id, f"/visits/{visit.id}"
    visit = rearrange(records, visit, removed=[capture_id], by="N")
    visit = enter_ear(records, visit, "left", tympanogram=parse_entry("C"), by="N")
    visit = records.visits.confirm(visit.id, version=visit.version, by="Dr B")
    assert f"/captures/{capture_id}/pictures/0" in room.get(url).text
    changes = [{"version": visit.version, "by": by} for by in (" ", "N", "N")]
    answers = [room.post(f"{url}/captures/{capture_id}/put-back", json=change) for change in changes]
    assert [answer.is_success for answer in answers] == [False, True, False]
    visit = records.visits.get(visit.id)
    assert (visit.ear("left").capture.reading.tympanogram.type, visit.confirmed_by) == ("C", None)
    assert ("withdrawn", "left ear") in [(change.before, change.after) for change in visit.amendments[-1].changes]
    assert "Withdrawn captures" not in room.get(url).text


def test_a_capture_and_its_parts_are_put_back_together(records):
    visit = saved_visit(records)
    for _ in range(2):
        visit = capture(records, visit, by="N", cut_from=visit.captures[0].id)
    whole, first, second = (one.id for one in visit.captures)
    for removed, wanted, still_out in (([whole], whole, []), ([whole], first, []), ([first, second], first, [second])):
        visit = rearrange(records, visit, removed=removed, by="N")
        visit = records.visits.put_back(visit.id, wanted, version=visit.version, by="N")
        assert [one.id for one in visit.captures if one.withdrawn] == still_out


@pytest.mark.parametrize(("days_old", "is_urgent"), [(42, True), (100, False)])
def test_a_fever_under_three_months_is_a_red_flag_without_its_own_tick(room, records, days_old, is_urgent):
    baby = Person(name="Baby", birth_date=date.today() - timedelta(days_old))
    visit = saved_visit(records, baby, symptoms=["fever"])
    for ending in ("", "/examine", "/note.txt", "/fhir.json"):
        assert ("Needs same-day" in room.get(f"/visits/{visit.id}{ending}").text) == is_urgent, ending
    assert (b"Needs same-day" in room.get(f"/visits/{visit.id}/dicom.zip").content) == is_urgent
    for url in ("/visits", f"/patients/{visit.patient.id}"):
        assert ("Red flag" in room.get(url).text) == is_urgent, url


def test_a_normal_retake_does_not_hide_an_abnormal_capture(room, records):
    visit = capture(records, saved_visit(records), seen=prediction(segment(normal=0.97)), by="N")
    for ending in ("", "/examine", "/note.txt"):
        assert "Other captures of this ear read: wax" in room.get(f"/visits/{visit.id}{ending}").text, ending


def test_a_1000_hz_entry_is_shown_wherever_a_trace_is(room, records):
    visit = enter_ear(records, saved_visit(records), "left", tympanogram=parse_entry("B, ECV 0.4, 1000 Hz"), by="N")
    assert [change.after for change in visit.amendments[0].changes if "tymp" in change.what] == ["B, ECV 0.4, 1000 Hz"]
    assert "Tympanogram: B, ECV 0.4, 1000 Hz" in room.get(f"/visits/{visit.id}/note.txt").text
    assert "B, ECV 0.4, 1000 Hz" in room.get(f"/patients/{visit.patient.id}").text


def test_an_infants_trace_without_a_picture_carries_its_warning(room, records):
    visit = enter_ear(records, start(records), "left", tympanogram=parse_entry("A"))
    assert "Test at 1000 Hz" in room.get(f"/visits/{enter(records, visit, age_months=2).id}/examine").text


def test_a_dicom_file_of_the_other_ear_is_pointed_out(room, records):
    archive = zipfile.ZipFile(io.BytesIO(room.get(f"/visits/{saved_visit(records).id}/dicom.zip").content))
    left, right = (upload(room, archive.read("left-1.dcm"), side).json()["doubt"] for side in ("left", "right"))
    assert left is None
    assert "of the left ear, not the right" in right


def test_a_visit_that_is_diagnosed_and_then_confirmed_is_final(room, records):
    visit = answer(records, saved_visit(records, diagnosis=[]), "left", "wax", by="Dr B")
    room.post(f"/visits/{visit.id}/confirm", json={"version": visit.version, "by": "Dr B"})
    assert room.get(f"/visits/{visit.id}/fhir.json").json()["entry"][0]["resource"]["status"] == "final"
    assert "confirmed by <bdi>Dr B" in room.get(f"/visits/{visit.id}").text

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.clinic.records.clinic import enter, saved_visit, start
from tests.pictures import blurred, in_speculum
from tests.web.sending import Tab, after, reference, send_live, stream, upload
from umbo.clinic.records import Person, Stage
from umbo.io.media import decode_picture
from umbo.io.media.encoding import as_jpeg

EAR = as_jpeg(in_speculum())


def test_an_upload_keeps_its_original_and_is_shown_unmirrored(room, records):
    picture = in_speculum(x=240, radius=200)
    (capture,) = records.visits.get(after(upload(room, as_jpeg(picture), "right"))["visit"]).captures
    shown = decode_picture(room.get(f"/captures/{capture.id}/pictures/0").content).rgb()
    assert (capture.side, capture.original.read_bytes()) == ("right", as_jpeg(picture))
    assert np.abs(shown.astype(int) - picture).mean() < 2
    assert not list((records.folder / "scratch").iterdir())


def test_a_capture_sent_twice_is_stored_once(room, records):
    assert after(upload(room, EAR, id="same-capture")) == after(upload(room, EAR, id="same-capture"))
    assert [len(draft.capture_sides) for draft in records.visits.find(Stage.DRAFT)] == [1]


def test_a_capture_from_a_stale_tab_never_reaches_the_other_patient(room, records):
    seen = start(records)
    enter(records, seen, patient_id=records.patients.add(Person(name="Someone Else")).id)
    tab = Tab(room, seen)
    tab.upload(EAR)
    kept = records.visits.get(tab.upload(EAR, "right")["visit"])
    assert records.visits.get(seen.id).captures == ()
    assert (kept.patient, len(kept.captures)) == (None, 2)


def test_a_capture_for_a_deleted_visit_is_kept(room, records):
    visit = saved_visit(records)
    records.patients.delete(visit.patient.id)
    assert len(records.visits.get(after(upload(room, EAR, **reference(visit)))["visit"]).captures) == 1


def test_a_poor_retake_says_why_and_the_good_one_stands(room, records):
    tab = Tab(room)
    assert tab.upload(EAR, id="first-capture")["advice"] is None
    assert "blurred" in tab.upload(as_jpeg(blurred(in_speculum())))["advice"]
    assert records.visits.get(tab.visit).ear("left").capture.id == "first-capture"


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"Dear doctor", "not a picture"), (EAR[:900], "trunc")]
)
def test_a_bad_file_is_explained_and_starts_no_visit(room, records, content, cause):
    answer = upload(room, content)
    assert (answer.status_code, records.visits.count(Stage.DRAFT)) == (415, 0)
    assert cause in answer.json()["problem"]


def test_a_full_disk_is_said_and_starts_no_visit(room, records, fill_disk):
    fill_disk()
    answer = upload(room, EAR)
    assert (answer.status_code, records.visits.count(Stage.DRAFT)) == (507, 0)
    assert "disk is full" in answer.json()["problem"]


def test_frames_that_guidance_names_make_a_capture(room, records):
    send = stream(room, "/room/guidance")
    for _ in range(5000):
        if (guidance := after(send(EAR)))["has_enough"]:
            break
    (segment,) = guidance["segments"]
    (capture,) = records.visits.get(
        after(send_live(room, [segment], [EAR] * len(segment["times_s"])))["visit"]
    ).captures
    assert (guidance["headline"], capture.reading.frames_used, len(capture.pictures)) == ("Good", 4, 4)
    assert send_live(room, [segment], [EAR]).status_code == 422


def test_guidance_refuses_what_is_no_picture_and_a_frame_out_of_turn(room):
    send = stream(room, "/room/guidance")
    assert [send(content).status_code for content in (EAR, b"hello", EAR)] == [200, 415, 404]
    assert stream(room, "/room/guidance")(bytes(8_000_001)).status_code == 413


def test_five_rooms_at_once_each_keep_their_own_patient(room, records):
    def examine(number):
        tab = Tab(room)
        tab.upload(EAR, id=f"room-{number}-capture")
        return tab.save(new_patient={"name": f"Patient {number}"}, examiner="N").status_code

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(examine, range(10))) == [200] * 10
    for number in range(10):
        assert records.visits.holding(f"room-{number}-capture").patient.name == f"Patient {number}"

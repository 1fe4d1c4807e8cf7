import json
import sqlite3
from contextlib import closing

import pytest
from pydantic import ValidationError

from tests.clinic.records.clinic import (
    answer,
    capture,
    enter,
    enter_ear,
    media_files,
    move,
    new_capture,
    rearrange,
    reference,
    save,
    saved_visit,
    start,
    swap,
)
from tests.predictions import prediction, segment
from umbo.clinic.records import ConflictError, Entries, Findings, NotFoundError, Person, RecordError, Stage, Store
from umbo.clinic.records.visit import LabelledPicture
from umbo.core.tympanometry.entry import parse_entry
from umbo.io.media import decode_picture


def test_a_capture_needs_no_patient_and_is_there_after_reopening(store, tmp_path):
    upload = tmp_path / "upload"
    upload.write_bytes(b"\x00as it came\xff")
    visit = capture(store, start(store), "right", frames=3, original=upload, original_name="../Ear.MOV")
    with Store(store.folder) as again:
        (draft,) = again.visits.find(Stage.DRAFT)
        assert (draft.capture_sides, draft.patient, again.visits.find()) == (("right",), None, [])
        assert again.visits.get(draft.id) == visit
    kept = visit.ear("right").capture
    assert (kept.original.read_bytes(), kept.original.suffix) == (b"\x00as it came\xff", ".mov")
    assert media_files(store) == {*kept.pictures, kept.original}
    assert (kept.reading.diagnosis, kept.reading.side, kept.reading.model) == ("wax", "right", "test")
    assert decode_picture(kept.pictures[0].read_bytes()).rgb()[32, [5, 90]].argmax(axis=1).tolist() == [0, 2]


def test_a_retry_stores_nothing_twice(store):
    draft, new = start(store), new_capture()
    first = store.drafts.add_capture(reference(draft), new)
    assert store.drafts.add_capture(reference(draft), new) == first
    assert store.drafts.add_capture(reference(start(store)), new) == first
    assert len(media_files(store)) == 1


def test_a_recording_can_follow_its_capture_once(store):
    visit = capture(store, start(store))
    for content in (b"first", b"second"):
        attached = store.visits.attach_original(visit.captures[0].id, content, "clip.webm")
    assert (attached.version, store.visits.capture(visit.captures[0].id).original.read_bytes()) == (2, b"first")
    assert len(media_files(store)) == 2


def test_a_stale_tab_changes_nothing(store):
    stale = start(store)
    current = enter(store, stale, patient_id=store.patients.add(Person(name="Someone else")).id)
    for change in (
        lambda: enter(store, stale, note="mine"),
        lambda: save(store, stale),
        lambda: swap(store, stale),
        lambda: store.drafts.discard(reference(stale)),
    ):
        with pytest.raises(ConflictError):
            change()
    assert (store.visits.get(stale.id), media_files(store)) == (current, set())


def test_a_visit_is_not_saved_with_a_capture_that_its_tab_never_saw(store):
    stale = enter(store, start(store), patient_id=store.patients.add(Person(name="A")).id, examiner="N")
    capture(store, stale)
    with pytest.raises(ConflictError):
        save(store, stale)


def test_saving_needs_a_patient_and_an_examiner_and_confirming_needs_answers(store):
    visit = capture(store, capture(store, start(store)), "right")
    with pytest.raises(RecordError, match="needs a patient"):
        save(store, visit)
    visit = enter(store, visit, patient_id=store.patients.add(Person(identifier="7")).id)
    with pytest.raises(RecordError, match="who examined"):
        save(store, visit)
    visit = answer(store, enter(store, visit, examiner="N"), "left", "wax")
    visit = save(store, visit)
    assert [waiting.id for waiting in store.visits.find(Stage.UNCONFIRMED)] == [visit.id]
    with pytest.raises(RecordError, match="right ear has no diagnosis"):
        store.visits.confirm(visit.id, version=visit.version, by="D")
    visit = answer(store, visit, "right", by="D", drum_not_seen=True)
    assert store.visits.confirm(visit.id, version=visit.version, by="D").stage is Stage.CONFIRMED
    assert (store.visits.count(Stage.UNCONFIRMED), store.visits.count()) == (0, 1)


def test_discarding_deletes_a_draft_but_never_a_saved_visit(store):
    saved, draft = saved_visit(store), capture(store, start(store), original=b"clip")
    store.drafts.discard(reference(draft))
    store.drafts.discard(reference(saved))
    with pytest.raises(NotFoundError):
        store.visits.get(draft.id)
    assert media_files(store) == set(saved.captures[0].pictures)


def test_a_removed_capture_is_deleted_from_a_draft_and_kept_in_a_saved_visit(store):
    draft = capture(store, capture(store, start(store)))
    left = rearrange(store, draft, removed=[draft.captures[0].id])
    assert store.visits.get(draft.id).captures == left.captures == draft.captures[1:]
    saved = saved_visit(store)
    saved = rearrange(store, saved, removed=[saved.captures[0].id], by="N")
    assert (saved.ear("left").captures, saved.captures[0].withdrawn, len(media_files(store))) == ((), True, 2)


def test_the_reading_follows_the_side_the_tympanogram_and_the_age(store):
    visit = capture(store, start(store, Entries(age_months=60)), seen=prediction(segment(normal=0.97)))
    visit = enter_ear(store, visit, "right", tympanogram=parse_entry("B, ECV 0.6"))
    assert visit.captures[0].reading.diagnosis == "normal"
    visit = move(store, visit, "right")
    reading = store.visits.get(visit.id).captures[0].reading
    assert (reading.side, reading.tympanogram.type) == ("right", "B")
    assert reading.diagnosis != "normal"
    assert enter(store, visit, age_months=3).captures[0].reading.tympanogram.pattern == "unusable"


def test_a_reading_stays_as_it_was_shown_when_the_rules_change(store, monkeypatch):
    visit = saved_visit(store)
    monkeypatch.setattr("umbo.core.pipeline.reasons.Reason.in_words", lambda *_, **__: "A later release's words.")
    assert enter(store, visit, by="N", note="Later").captures == visit.captures


def test_an_ear_is_shown_by_its_chosen_or_else_its_latest_readable_capture(store):
    visit = capture(store, capture(store, start(store)))
    visit = capture(store, visit, seen=prediction(obstacle="blurred"))
    assert visit.ear("left").capture == visit.captures[1]
    assert enter_ear(store, visit, "left", chosen_capture=visit.captures[0].id).ear("left").capture == visit.captures[0]


def test_an_amendment_is_signed_and_keeps_the_earlier_values(store):
    visit = saved_visit(store, note="First", right={"findings": {"conditions": ["normal"]}})
    with pytest.raises(RecordError, match="who makes this change"):
        enter(store, visit, note="Second")
    answer(store, enter(store, visit, by="N", note="Second"), "left", "tube", by="D")
    first, second = store.visits.get(visit.id).amendments
    assert [(c.what, c.before, c.after) for c in (*first.changes, *second.changes)] == [
        ("Note", "First", "Second"),
        (
            "Next step",
            "See a clinician within 7 days; Check again in 60 days",
            "Check again in 180 days",
        ),
        ("Left ear, diagnosis", "perforation", "ventilation tube"),
    ]
    assert (first.by, second.by, first.made_at >= visit.saved_at) == ("N", "D", True)
    with closing(sqlite3.connect(store.folder / "records.sqlite")) as connection:
        earlier = json.loads(connection.execute("SELECT earlier FROM amendments").fetchone()[0])
    assert (earlier["entries"]["note"], earlier["captures"][0]["reading"]["diagnosis"]) == ("First", "wax")


def test_a_confirmation_lapses_when_someone_else_changes_the_diagnosis(store):
    visit = enter(store, saved_visit(store, confirmer="Dr Example"), by="N", note="Called back")
    visit = answer(store, visit, "left", "tube", by="dr example")
    assert visit.stage is Stage.CONFIRMED
    assert answer(store, visit, "left", "normal", by="N").stage is Stage.UNCONFIRMED


def test_swapping_sides_moves_everything(store):
    visit = enter_ear(store, saved_visit(store), "left", by="N", tympanogram=parse_entry("C"))
    right, left = swap(store, visit, by="N").ears
    assert (right.findings.diagnosis, right.tympanogram.type, right.capture.reading.side) == (
        "perforation",
        "C",
        "right",
    )
    assert not left.examined


def test_an_ear_s_last_picture_is_of_this_patient_s_latest_saved_visit(store):
    first = saved_visit(store)
    saved_visit(store, patient=first.patient, diagnosis=["normal"])
    saved_visit(store)
    capture(store, start(store, Entries(patient_id=first.patient.id)))
    earlier = store.visits.last_pictured(capture(store, start(store, Entries(patient_id=first.patient.id))))
    assert {side: ear.findings.diagnosis for side, ear in earlier.items()} == {"left": "normal"}


@pytest.mark.parametrize(
    "findings", [{"conditions": ["normal", "wax"]}, {"conditions": ["normal"], "drum_not_seen": 1}]
)
def test_normal_stands_alone(findings):
    with pytest.raises(ValidationError, match="Normal"):
        Findings(**findings)


def test_typed_text_loses_only_what_cannot_be_seen():
    entries = Entries(examiner=" N.\n\x00O'Neil\u202e\ud800 ", note="<b>1</b>\r\n=2\x1b")
    assert (entries.examiner, entries.note) == ("N. O'Neil", "<b>1</b>\n=2")


def test_a_hidden_reading_shows_once_answered_and_the_answer_is_blind_until_changed(store):
    store.change_settings(hide_reading=True)
    visit = capture(store, capture(store, start(store)), "right")
    visit = answer(store, visit, "left", "wax")
    assert [(ear.reading_hidden, ear.blind) for ear in visit.ears] == [(True, False), (False, True)]
    visit = answer(store, visit, "left", "wax", colour="grey")
    visit = swap(store, visit)
    assert [(ear.reading_hidden, ear.blind) for ear in visit.ears] == [(False, True), (True, False)]
    visit = answer(store, visit, "right")
    assert not visit.ear("right").reading_hidden
    assert not answer(store, visit, "right", "tube").ear("right").blind


def test_a_reading_seen_under_the_wrong_side_has_still_been_seen(store):
    store.change_settings(hide_reading=True)
    visit = answer(store, capture(store, start(store)), "left", "wax")
    visit = move(store, visit, "right")
    assert not answer(store, visit, "right", "wax").ear("right").blind


def test_only_independent_single_diagnoses_of_good_pictures_are_learned(store):
    saved_visit(store)
    saved_visit(store, confirmer="nurse  example")
    saved_visit(store, confirmer="D", diagnosis=["wax", "tube"])
    saved_visit(store, confirmer="D", taken={"seen": prediction(obstacle="not_an_ear")})
    saved_visit(store, confirmer="D", taken={"seen": prediction(segment(wax=0.9), segment(wax=0.9, start_s=9))})
    second = saved_visit(store, confirmer="D", diagnosis=["chronic_otitis_media", "perforation"])
    store.change_settings(hide_reading=True)
    blind = enter(store, saved_visit(store, diagnosis=["tube"]), by="N", note="Later")
    answer(store, capture(store, start(store)), "left", "wax")
    assert store.learning_cases() == [
        LabelledPicture(blind.captures[0].pictures[0], "tube", patient=blind.patient.id),
        LabelledPicture(second.captures[0].pictures[0], "chronic_otitis_media", patient=second.patient.id),
    ]
    assert [case.label for case in store.learning_cases(limit=1)] == ["tube"]

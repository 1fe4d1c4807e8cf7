import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.clinic.exchange.clinics import (
    address,
    answer_case,
    ask,
    everything,
    file_for,
    introduce,
    take,
    two_ears,
    waiting,
)
from tests.clinic.exchange.test_sealed_file import entries_in
from tests.clinic.export.writing import named
from tests.clinic.records.clinic import enter, enter_ear, marked, saved_visit
from tests.pictures import clip_of, in_speculum
from tests.predictions import prediction, segment
from umbo.clinic.exchange import file
from umbo.clinic.exchange.describing import without_patient
from umbo.clinic.exchange.queue import Queue, State
from umbo.clinic.exchange.requests import Requests
from umbo.clinic.exchange.sending import make_file
from umbo.clinic.records import ConflictError, Person, RecordError
from umbo.clinic.records.reviews import Answer, Request
from umbo.core.tympanometry.entry import parse_entry
from umbo.io.media import open_media
from umbo.vocabulary import Side

ZOE = Person(name="Zoë Quillon", identifier="KX-4471", birth_date="2019-03-04")


def picture_of(reviewer, received, side, **kind):
    return Queue(reviewer).attachment(received.id, received.case.revision, received.numbers(side, **kind)[0])[0]


def test_files_can_be_repeated_and_reordered(village, reviewer):
    visit = two_ears(village, note="first")
    first = ask(village, reviewer, visit)
    enter(village, visit, by="Nurse", note="second")
    second = file_for(village, reviewer)
    assert take(reviewer, second).new == 1
    assert [take(reviewer, one).unchanged for one in (first, second, file_for(village, reviewer))] == [1, 1, 1]
    (received,) = waiting(reviewer)
    assert (received.label, received.sender, received.case.note) == ("Ada Example", "Hill village", "second")
    shown = np.asarray(Image.open(BytesIO(picture_of(reviewer, received, Side.LEFT))))
    assert np.abs(shown.astype(int) - marked()).mean() < 5


def test_namesakes_stay_apart_even_under_one_id(village, reviewer, stranger):
    introduce(stranger, reviewer, "Lake village")
    own = saved_visit(reviewer, ZOE)
    for store in (village, stranger):
        ask(store, reviewer, two_ears(store, ZOE))
        with store.database.writing() as connection:
            connection.exec_driver_sql("UPDATE reviews SET id = 'the-same-id'")
        assert take(reviewer, file_for(store, reviewer)).new == 1
    assert {one.sender for one in waiting(reviewer)} == {"Hill village", "Lake village"}
    assert [visit.id for visit in reviewer.visits.each()] == [own.id]
    assert len(reviewer.patients.search("Quillon")) == 1


def test_the_queue_has_red_flags_on_top_and_then_the_soonest(village, reviewer):
    def visit(name, read, **entries):
        return two_ears(village, Person(name=name), taken={"seen": prediction(segment(**{read: 0.97}))}, **entries)

    visits = [visit("well", "normal", age_months=60), visit("wax", "wax", age_months=60)]
    village.change_settings(hide_reading=True)
    visits += [visit("hidden", "normal", age_months=60), visit("hole", "chronic_otitis_media", age_months=60)]
    visits += [visit("flag", "normal", red_flags=["vertigo"])]
    take(reviewer, ask(village, reviewer, *visits))
    labels = [one.label for one in waiting(reviewer)]
    assert (labels[:2], labels[-1]) == (["flag", "hole"], "well")


def test_without_the_name_nothing_that_umbo_knows_of_the_patient_goes(village, reviewer):
    taken = {"pixels": in_speculum(), "original": b"Quillon", "original_name": "Quillon.jpg"}
    visit = two_ears(village, ZOE, taken=taken, note="ZOE QUILLON (kx4471), born 4 March 2019, has pain")
    trace = parse_entry("B, ECV 0.8").model_copy(update={"source": "/Quillon.csv", "remark": "Quillon"})
    visit = enter_ear(village, visit, "left", by="Nurse", tympanogram=trace)
    ask(village, reviewer, visit, with_name=False, question="Does Zoe's ear need surgery?")
    enter(village, visit, by="Nurse", note="Her mother is Mrs Other")  # which the sender was never shown
    entries = entries_in(file_for(village, reviewer), reviewer)
    case, text = entries[1]["case"], json.dumps(entries[1]["case"], ensure_ascii=False).lower()
    assert (case["note"], case["question"]) == ("… … (…), born …, has pain", "Does …'s ear need surgery?")
    assert not [word for word in ("quillon", "zoë", "kx-", "2019-03", visit.id, visit.patient.id) if word in text]
    assert case["age_months"] % 12 == 0
    assert len(entries[1]["attachments"]) == 2


def test_a_question_takes_no_name_along_in_another_patients_case(village, reviewer):
    take(reviewer, ask(village, reviewer, two_ears(village), two_ears(village, ZOE), with_name=False, question="Zoe?"))
    assert [one.case.question for one in waiting(reviewer)] == ["…?", "…?"]


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("राम शर्मा", "राम को दर्द है", "… को दर्द है"),
        ("王小明", "王小明耳朵痛", "…耳朵痛"),
        ("Ann Lee", "Annual check of Ann, 4/3/19 or March 4th, 2019", "Annual check of …, … or …"),
        ("Ann Lee", "Zoe, nacida el 4 de marzo de 2019; 14471 mL", "…, nacida el …; 14471 mL"),
    ],
)
def test_free_text_loses_present_and_earlier_names(village, name, text, left):
    patient = village.patients.add(ZOE)
    patient = village.patients.update(patient.id, Person(name=name), version=1, by="Nurse")
    with village.database.reading() as connection:
        assert without_patient(connection, text, patient) == left


def test_a_picture_with_writing_goes_only_with_the_name_and_both_sides_are_told(village, reviewer):
    visit = two_ears(village, taken={"pixels": named(in_speculum(), (320, 240))})
    Requests(village).ask({visit.id: visit.version}, str(address(reviewer)), Request(with_name=False))
    outgoing = make_file(village, address(reviewer))
    assert outgoing.remarks[0].startswith("Ada Example, Right ear: No picture went. The picture may have text")
    take(reviewer, outgoing.content)
    assert (waiting(reviewer)[0].media, bool(waiting(reviewer)[0].case.ears[0].capture)) == ((), True)
    assert take(reviewer, ask(village, reviewer, visit)).updated == 1
    assert len(waiting(reviewer)[0].media) == 2


def test_two_ears_of_noise_stay_under_300_kb(village, reviewer):
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    assert len(ask(village, reviewer, two_ears(village, taken={"pixels": noise, "frames": 2}))) < 300_000


def test_a_clip_is_cut_short(village, reviewer, tmp_path):
    clip = clip_of(tmp_path / "ear.mp4", (in_speculum(), 6))
    seen = prediction(segment(wax=0.95).model_copy(update={"end_s": 6}))
    take(reviewer, ask(village, reviewer, saved_visit(village, taken={"original": clip, "seen": seen}), with_clip=True))
    (tmp_path / "sent.mp4").write_bytes(picture_of(reviewer, waiting(reviewer)[0], Side.LEFT, clips=True))
    with open_media(tmp_path / "sent.mp4") as sent:
        assert sent.duration_s == pytest.approx(5, abs=0.3)


def test_what_does_not_fit_goes_into_the_next_file(village, reviewer, monkeypatch):
    monkeypatch.setattr(file, "MOST_CASES", 2)
    take(reviewer, ask(village, reviewer, *(two_ears(village) for _ in range(3))))
    following = make_file(village, address(reviewer))
    assert "did not fit: 1" in following.remarks[0]
    assert (take(reviewer, following.content).new, len(waiting(reviewer))) == (1, 3)


def test_a_deleted_case_leaves_no_trace_and_returns_only_when_it_is_sent_anew(village, reviewer):
    visit = two_ears(village, ZOE)
    take(reviewer, content := ask(village, reviewer, visit))
    picture = picture_of(reviewer, waiting(reviewer)[0], Side.LEFT)
    Queue(reviewer).delete(waiting(reviewer)[0].id)
    on_disk = b"".join(path.read_bytes() for path in reviewer.folder.rglob("*") if path.is_file())
    assert b"Quillon" not in on_disk
    assert picture[-100:] not in on_disk
    again = take(reviewer, content)
    assert (again.new, again.deleted, waiting(reviewer)) == (0, 1, [])
    assert "deleted here" in again.remarks[0]
    Requests(village).stop_waiting(village.visits.get(visit.id).reviews[0].id)
    anew = take(reviewer, ask(village, reviewer, visit))
    assert (anew.new, anew.returned) == (1, 1)


def test_an_answer_is_to_the_case_on_the_screen_and_covers_each_pictured_ear(village, reviewer):
    visit, queue = two_ears(village), Queue(reviewer)
    take(reviewer, ask(village, reviewer, visit))
    (shown,) = waiting(reviewer)
    normal = {"findings": {"conditions": ["normal"]}}
    with pytest.raises(RecordError, match="each ear with a picture"):
        queue.answer(shown.id, Answer(by="Dr", action="none", left=normal), revision=shown.case.revision)
    whole = Answer(by="Dr", action="none", left=normal, right=normal)
    queue.answer(shown.id, whole, revision=shown.case.revision)
    once = everything(reviewer.folder)
    queue.answer(shown.id, whole, revision=shown.case.revision)
    assert everything(reviewer.folder) == once
    enter(village, visit, by="Nurse", red_flags=["vertigo"])
    assert take(reviewer, file_for(village, reviewer)).updated == 1
    with pytest.raises(ConflictError):
        queue.answer(shown.id, whole, revision=shown.case.revision)
    assert queue.count(State.WAITING) == 1
    answer_case(reviewer, shown.id)
    queue.delete_replied()
    assert queue.count(State.ANSWERED) == 1  # its reply is in no file yet
    file_for(reviewer, village)
    queue.delete_replied()
    assert queue.count(State.ANSWERED) == 0

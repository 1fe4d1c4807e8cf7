import csv
import io

import numpy as np
import pytest

from tests.clinic.records.clinic import marked, saved_visit
from tests.pictures import in_speculum, marked_ear, save
from tests.research.studies.sets import synthetic_set
from tests.web.practice import PracticeClass, words_of
from umbo.clinic.records import Person
from umbo.research.studies.importing import from_files, from_records, import_set

EARS = ["normal", "wax"] * 12


@pytest.fixture
def set_id(records):
    return synthetic_set(records, [*EARS, None], pixels=marked())[0]


@pytest.fixture
def imported(room_app):
    clinic = room_app.state.clinic

    def run(candidates):
        with clinic.scratch() as folder:
            return import_set(clinic.store, "Ears", candidates, clinic.predictor(), folder).id

    return run


def test_the_teacher_sees_each_trainee_and_the_class(room, records, set_id):
    practice = PracticeClass(
        room, records, set_id, ("=Ada", "<b>Bo</b>", "Cy", "Di"), test_length=4, practice_answers=3
    )
    ada, bo, cy, _ = practice.trainees
    ada.take_test("next", lambda _: "wax")
    bo.take_test("next", lambda case: "normal" if case.label == "wax" else "wax")
    cy.take_test("next")
    for one in (ada, bo):
        one.practise(3)
        one.take_test("test")
    (missed,) = cy.practise(1, lambda case: "normal" if case.label == "wax" else "wax")

    page = room.get(practice.url).text
    assert "Test before 25% 2 of 8 right Test after 100% 8 of 8 right Change +75 points" in words_of(page)
    assert "=Ada 50% 2/4 3 100% 3/3 100% 4/4 +50" in words_of(page)
    assert "<b>Bo" not in page
    assert f"cases?case={missed.id}" in page
    assert missed.name in room.get(f"{practice.url}/cases?case={missed.id}").text
    assert "0 of the last 1 right" in room.get(f"{practice.url}/trainees/{cy.participant.id}").text
    assert list(csv.reader(io.StringIO(room.get(f"{practice.url}/progress.csv").text)))[1:] == [
        ["'=Ada", "test_a", "2", "4", "3", "3", "4", "4", "0.5"],
        ["<b>Bo</b>", "test_b", "0", "4", "3", "3", "4", "4", "1.0"],
        ["Cy", "test_a", "4", "4", "0", "1", "", "", ""],
        ["Di", "test_b", "", "", "", "", "", "", ""],
    ]


def test_a_note_is_text_and_shows_after_the_answer(room, records, set_id):
    practice = PracticeClass(room, records, set_id, test_length=0)
    (ada,) = practice.trainees
    ada.act("next")
    room.post(f"{practice.url}/cases/{ada.case.id}/note", json={"note": "<i>Look</i>\r\nup"}).raise_for_status()
    assert "Look" not in ada.load()["html"].partition("</umbo-viewer>")[2]
    assert "&lt;i&gt;Look&lt;/i&gt;\nup" in ada.answer()["html"]


def test_a_removed_test_case_takes_its_match_out_of_the_scores(room, records, set_id):
    practice = PracticeClass(room, records, set_id, test_length=4, practice_answers=0)
    (ada,) = practice.trainees
    ada.take_test("next", lambda _: "wax")
    gone = next(case for case in practice.having("test_b") if case.label == "normal")
    room.post(f"{practice.url}/cases/{gone.id}/remove", json={}).raise_for_status()

    assert "2 of 3 right" in ada.load()["html"]
    assert sorted(case.label for case in ada.take_test("test")) == ["normal", "wax", "wax"]
    assert room.post(f"{practice.url}/cases/{gone.id}/note", json={"note": "x"}).status_code == 404


@pytest.mark.parametrize(
    ("column", "plan", "is_shown"),
    [("Teaching Note", {}, True), ("notes", {}, False), ("notes", {"uses_note_column": True}, True)],
)
def test_a_deck_from_a_table_takes_its_teaching_notes(room, records, imported, tmp_path, column, plan, is_shown):
    save(in_speculum(), tmp_path / "a.jpg")
    save(np.ascontiguousarray(in_speculum()[..., ::-1]), tmp_path / "b.jpg")
    (tmp_path / "deck.csv").write_text(f"file;diagnosis;{column}\na.jpg;AOM;Mind the rim\nb.jpg;Earwax;Mind the rim\n")
    (ada,) = PracticeClass(room, records, imported(from_files(tmp_path / "deck.csv", records)), **plan).trainees
    ada.practise(1)
    assert ("Mind the rim" in ada.html) == is_shown


def test_a_deck_of_consented_records_loses_a_deleted_patient(room, records, imported):
    visits = {
        label: saved_visit(
            records,
            Person(name=f"Patient {label}"),
            confirmer="Dr Example",
            diagnosis=(label,),
            research_consent=label != "tube",
            taken={"pixels": marked_ear(at, None)},
        )
        for at, label in enumerate(("wax", "effusion", "tube"))
    }
    practice = PracticeClass(room, records, imported(from_records(records)))
    (ada,) = practice.trainees
    assert {case.label for case in ada.practise(2)} == {"wax", "effusion"}
    question, waiting = ada.act("next"), ada.case

    records.patients.delete(visits.pop(waiting.label).entries.patient_id)
    assert ada.answer(waiting.label, ticket=question["ticket"])["ticket"] is None
    assert waiting.label not in {case.label for case in ada.practise(3)}
    for visit in visits.values():
        records.patients.delete(visit.entries.patient_id)
    assert "no cases left" in ada.act("next")["html"]
    assert room.get(practice.url).status_code == 200


@pytest.mark.parametrize(
    ("change", "words"),
    [({"name": " "}, "Give it a name"), ({"test_length": "-1"}, "test length"), ({"set_id": "0"}, "no such case set")],
)
def test_a_bad_plan_is_explained(room, set_id, change, words):
    assert words in room.post("/studies/practice/new", json={"name": "A", "set_id": set_id} | change).json()["problem"]


def test_short_tests_are_explained(room, records, set_id):
    assert "Each test has 8 cases, not 20" in room.get(PracticeClass(room, records, set_id).url).text
    few = synthetic_set(records, ["wax", "normal"], pixels=marked())[0]
    assert "This deck has no tests" in room.get(PracticeClass(room, records, few).url).text


def test_a_second_deck_of_a_set_tests_the_ears_that_the_first_does(room, records, set_id):
    first, second = (PracticeClass(room, records, set_id, test_length=4) for _ in range(2))
    assert len(first.having("test_a", "test_b")) == 8
    assert first.having("test_a", "test_b") == second.having("test_a", "test_b")

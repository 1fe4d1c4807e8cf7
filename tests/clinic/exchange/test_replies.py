from datetime import date, timedelta

import pytest

from tests.clinic.exchange.clinics import address, answer_case, ask, everything, file_for, take, two_ears, waiting
from tests.clinic.exchange.test_sealed_file import entries_in, resealed
from tests.clinic.records.clinic import answer, capture, dated, enter
from umbo.clinic.exchange.contacts import Contacts
from umbo.clinic.export.note import paste_note
from umbo.clinic.records import Person, Stage


@pytest.fixture
def visit(village, reviewer):
    visit = two_ears(village)
    take(reviewer, ask(village, reviewer, visit))
    return visit


@pytest.fixture
def reply(village, reviewer, visit):
    case_id = waiting(reviewer)[0].id

    def make(*said, **more):
        answer_case(reviewer, case_id, *said, **more)
        return file_for(reviewer, village)

    return make


def due(store):
    return [(entry.step.action, (entry.due_on - date.today()).days) for entry in store.follow_ups.waiting()]


def diagnoses(visit):
    return [ear.findings.diagnosis for ear in visit.ears]


def test_a_reply_confirms_sets_the_follow_up_and_teaches_the_camera(village, visit, reply):
    assert village.learning_cases() == []
    assert take(village, content := reply(comment="Glue ear")).updated == 1
    landed = village.visits.get(visit.id)
    assert (landed.confirmed_by, diagnoses(landed)) == ("Dr Example (ENT)", ["normal", "middle-ear effusion"])
    assert (due(village), landed.blind_sides, landed.reviews[0].is_waiting) == ([("recheck", 30)], set(), False)
    assert {case.label for case in village.learning_cases()} == {"normal", "effusion"}
    assert "Glue ear" in paste_note(landed)
    once = everything(village.folder)
    assert (take(village, content).unchanged, everything(village.folder)) == (1, once)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0)])
def test_the_last_correction_stands_in_any_order(village, visit, reply, order):
    files = [reply(), reply("wax", "wax", by="Dr Other"), reply("normal", "retake", "repeat", 7)]
    for at in order:
        take(village, files[at])
    landed = village.visits.get(visit.id)
    assert (landed.stage, diagnoses(landed)) == (Stage.UNCONFIRMED, ["normal", ""])
    assert ("repeat", 7) in due(village)
    assert ("recheck", 30) not in due(village)
    assert [case.label for case in village.learning_cases()] == ["normal"]


def test_another_reviewer_at_that_address_corrects_and_confirms(village, visit, reply):
    take(village, reply())
    take(village, reply("wax", "wax", "clinician", 5, by="Dr Other"))
    assert (village.visits.get(visit.id).confirmed_by, due(village)) == ("Dr Other (ENT)", [("clinician", 5)])


def test_a_changed_visit_is_not_overwritten_but_the_step_is_due(village, visit, reply):
    changed = answer(village, visit, "left", "wax", by="Nurse")
    assert take(village, reply("normal", "cholesteatoma", "specialist", 3)).changed_meanwhile == 1
    landed = village.visits.get(visit.id)
    assert (landed.version, landed.entries, landed.stage) == (changed.version, changed.entries, Stage.UNCONFIRMED)
    assert ("specialist", 3) in due(village)


def test_a_correction_does_not_undo_what_was_entered_after_the_first_reply(village, visit, reply):
    take(village, reply())
    changed = answer(village, village.visits.get(visit.id), "left", "wax", by="Dr Local")
    take(village, reply("normal", "normal", "none"))
    assert village.visits.get(visit.id).entries == changed.entries


def test_a_reply_to_an_older_picture_says_so_and_asks_for_no_retake(village, visit, reply):
    capture(village, visit, "left", by="Nurse")
    take(village, reply("normal", "retake", "repeat", 6))
    note = paste_note(village.visits.get(visit.id))
    assert ("older picture of the left ear" in note, "older picture of the right" in note) == (True, False)
    assert ("repeat", 6) not in due(village)


def test_a_clinicians_confirmation_stands_and_days_count_from_the_answer(village, reviewer):
    visit = dated(village, 10, left=["wax"])
    take(reviewer, ask(village, reviewer, visit))
    answer_case(reviewer, waiting(reviewer)[0].id, action="specialist", days=4)
    take(village, file_for(reviewer, village))
    landed = village.visits.get(visit.id)
    assert (landed.version, landed.opinions[0].effect) == (visit.version, "already_confirmed")
    assert landed.due_on(landed.opinions[0].step) == date.today() + timedelta(4)
    assert ("specialist", 4) in due(village)


def test_nothing_needed_cancels_neither_a_red_flag_nor_a_cholesteatomas_referral(village, reviewer):
    take(reviewer, ask(village, reviewer, two_ears(village, red_flags=["vertigo"])))
    answer_case(reviewer, waiting(reviewer)[0].id, "normal", "cholesteatoma", "none")
    take(village, file_for(reviewer, village))
    assert {action for action, _ in due(village)} == {"same_day", "specialist"}


@pytest.mark.parametrize("fate", ["moved", "deleted"])
def test_a_reply_never_lands_on_another_patient(village, visit, reply, fate):
    other = village.patients.add(Person(name="Bo Example"))
    if fate == "moved":
        enter(village, visit, by="Nurse", patient_id=other.id)
    else:
        village.patients.delete(visit.patient.id)
    before = everything(village.folder)
    assert (take(village, reply()).deleted, everything(village.folder)) == (1, before)


def test_an_opinion_does_not_go_with_a_visit_that_is_moved_later(village, visit, reply):
    take(village, reply(comment="Ada needs grommets"))
    enter(village, village.visits.get(visit.id), by="Nurse", patient_id=village.patients.add(Person(name="Bo")).id)
    assert "grommets" not in str(everything(village.folder))


def test_a_reply_follows_its_visit_through_a_merge(village, visit, reply):
    kept = village.patients.add(Person(name="Ada Exemple", birth_date="2019-03-04"))
    village.merges.merge(visit.patient.id, into=kept.id, by="Nurse")
    take(village, reply())
    assert ("recheck", 30) in due(village)
    village.merges.undo(visit.patient.id, into=kept.id, by="Nurse")
    assert village.follow_ups.of_patient(kept.id) == []
    assert len(village.visits.get(visit.id).opinions) == 1


def test_only_the_address_that_was_asked_can_answer(village, stranger, visit, reply):
    Contacts(village).add(address(stranger), "Another clinic")
    assert take(village, resealed(entries_in(reply(), village), stranger, village)).updated == 0
    assert village.visits.get(visit.id).opinions == []

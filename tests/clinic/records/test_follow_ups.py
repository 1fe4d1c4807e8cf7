from datetime import date, timedelta

import pytest

from tests.clinic.records.clinic import answer, dated, enter, saved_visit
from tests.predictions import prediction, segment
from umbo.clinic.records import ConflictError, NotFoundError, Person, RecordError
from umbo.clinic.records.follow_ups import Outcome

REFER, PASS = {"screen": "refer"}, {"screen": "pass"}


def waiting(store):
    return [(entry.step.action, (entry.due_on - date.today()).days) for entry in store.follow_ups.waiting()]


def test_the_list_has_a_same_day_step_first_and_then_the_longest_overdue(store):
    dated(store, 0, left=["tube"])
    dated(store, 20, left=["cholesteatoma"])
    dated(store, 0, left=["normal"])
    dated(store, 0, left=["normal"], red_flags=["battery"])
    dated(store, 100, left=["perforation"])
    assert waiting(store) == [("same_day", 0), ("recheck", -40), ("specialist", -6), ("recheck", 180)]
    counted = store.follow_ups.count()
    assert (counted.by_action, counted.overdue) == ({"same_day": 1, "specialist": 1, "recheck": 2}, 2)
    assert [entry.due_on for entry in store.follow_ups.waiting("recheck", offset=1)] == [date.today() + timedelta(180)]


def test_an_entry_closes_once_stays_closed_through_an_amendment_and_can_be_reopened(store):
    visit = dated(store, 0, left=["cholesteatoma"])
    (entry,) = store.follow_ups.waiting()
    with pytest.raises(RecordError, match="Say who"):
        store.follow_ups.close(entry.id, Outcome.DONE, by=" ")
    for _ in range(2):
        store.follow_ups.close(entry.id, Outcome.DECLINED, by="N", note="Too far")
    with pytest.raises(ConflictError):
        store.follow_ups.close(entry.id, Outcome.DONE, by="Other")
    enter(store, visit, by="N", note="Later")
    (closed,) = store.follow_ups.closed()
    assert (waiting(store), closed.outcome, closed.closed_by, closed.note) == ([], "declined", "N", "Too far")
    store.follow_ups.reopen(entry.id)
    assert (store.follow_ups.waiting(), store.follow_ups.closed()) == ([entry], [])


def test_a_recheck_visit_settles_the_recheck_of_that_ear_and_nothing_more(store):
    first = dated(store, 3, left=["acute_otitis_media", "cholesteatoma"], right=["tube"], red_flags=["vertigo"])
    later = dated(store, 0, first.patient, left=["normal"])
    assert waiting(store) == [("same_day", -3), ("specialist", 11), ("recheck", 177)]
    (settled,) = store.follow_ups.closed()
    assert (settled.step.rule, settled.outcome, settled.later_visit_id) == (
        "acute_otitis_media",
        "later_visit",
        later.id,
    )
    enter(store, later, by="D", patient_id=store.patients.add(Person(name="Other")).id)
    assert ("recheck", 0) in waiting(store)


@pytest.mark.parametrize(
    ("first", "later", "is_settled"),
    [
        ({"left": ["perforation"]}, {"left": ["wax"]}, False),
        ({"left": ["perforation"]}, {"left": ["perforation"]}, True),
        ({"left": ["normal"], "hearing": REFER}, {"left": ["normal"]}, False),
        ({"left": ["normal"], "hearing": REFER}, {"hearing": PASS}, True),
        ({"left": ["tube"]}, {"hearing": PASS}, False),
        ({"left": ["normal"], "tympanogram": "B"}, {"left": ["normal"]}, False),
        ({"left": ["normal"], "tympanogram": "B"}, {"left": ["normal"], "tympanogram": "A"}, True),
        ({"left": ["foreign_body"]}, {"left": ["normal"], "confirm": False}, False),
        ({"left": ["foreign_body"]}, {"left": ["normal"]}, True),
        ({"left": ["normal"], "symptoms": ["itch"]}, {"right": ["normal"]}, False),
        ({"left": ["normal"], "symptoms": ["itch"]}, {"left": ["normal"], "right": ["normal"]}, True),
    ],
)
def test_what_a_later_visit_must_have_done(store, first, later, is_settled):
    visit = dated(store, 10, **first)
    (entry,) = store.follow_ups.waiting()
    dated(store, 0, visit.patient, **later)
    assert (entry not in store.follow_ups.waiting()) == is_settled


def test_a_look_at_an_infection_leaves_the_hearing_test_due(store):
    first = dated(store, 3, left=["acute_otitis_media"], hearing=REFER)
    dated(store, 0, first.patient, left=["normal"])
    assert waiting(store) == [("recheck", 18)]


def test_the_model_alone_does_not_settle_what_a_clinician_found(store):
    patient = dated(store, 60, left=["perforation"]).patient
    later = saved_visit(store, patient=patient, diagnosis=[], taken={"seen": prediction(segment(normal=0.99))})
    assert (later.steps[0].action, waiting(store)) == ("none", [("recheck", 0)])
    answer(store, later, "left", "normal", by="D")
    assert waiting(store) == []


def test_a_moved_visit_waits_again_under_its_new_patient_and_a_deleted_one_is_gone(store):
    visit, other = dated(store, 0, left=["cholesteatoma"]), store.patients.add(Person(name="Other"))
    (entry,) = store.follow_ups.waiting()
    store.follow_ups.close(entry.id, Outcome.UNREACHABLE, by="N")
    enter(store, visit, by="N", patient_id=other.id)
    assert [(one.patient, one.outcome) for one in store.follow_ups.of_patient(other.id)] == [(other, None)]
    with pytest.raises(NotFoundError):
        store.follow_ups.reopen(entry.id)
    store.patients.delete(other.id)
    assert store.follow_ups.count().by_action == {}

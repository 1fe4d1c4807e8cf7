from tests.clinic.records.clinic import answer, capture, enter, saved_visit
from tests.predictions import prediction, segment
from umbo.clinic.records.visit import LabelledPicture


def test_a_hidden_reading_shows_once_answered_and_the_answer_is_blind_until_changed(store):
    store.change_settings(hide_reading=True)
    visit = capture(store, capture(store, store.visits.start()), "right")
    visit = answer(store, visit, "left", "wax")
    assert [(ear.reading_hidden, ear.blind) for ear in visit.ears] == [(True, False), (False, True)]
    visit = answer(store, visit, "left", "wax", colour="grey")
    visit = store.visits.swap_sides(visit.id, version=visit.version)
    assert [(ear.reading_hidden, ear.blind) for ear in visit.ears] == [(False, True), (True, False)]
    visit = answer(store, visit, "right")
    assert not visit.ear("right").reading_hidden
    assert not answer(store, visit, "right", "tube").ear("right").blind


def test_a_reading_seen_under_the_wrong_side_has_still_been_seen(store):
    store.change_settings(hide_reading=True)
    visit = answer(store, capture(store, store.visits.start()), "left", "wax")
    visit = store.visits.set_side(visit.id, visit.captures[0].id, "right", version=visit.version)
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
    answer(store, capture(store, store.visits.start()), "left", "wax")
    assert store.learning_cases() == [
        LabelledPicture(blind.captures[0].pictures[0], "tube", patient=blind.patient.id),
        LabelledPicture(second.captures[0].pictures[0], "chronic_otitis_media", patient=second.patient.id),
    ]
    assert [case.label for case in store.learning_cases(limit=1)] == ["tube"]

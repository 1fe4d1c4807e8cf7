from tests.clinic.records.clinic import capture, dated, saved_visit, start
from tests.predictions import prediction, segment
from umbo.clinic.export.note import paste_note
from umbo.clinic.export.wording import explanation
from umbo.clinic.records import Findings
from umbo.vocabulary import Condition


def test_the_note_leads_with_the_red_flag_and_keeps_clinician_and_model_apart(visit):
    note = paste_note(visit)
    assert note.startswith("RED FLAG: Needs same-day medical assessment, whatever the picture shows: vertigo.")
    assert "LEFT EAR\nClinician's diagnosis: Perforation\nModel's suggestion, not a diagnosis: Wax." in note
    for words in ("UNCONFIRMED", "Type C, peak -220 daPa", "mobility: reduced", "Not assessed:", "Amended on"):
        assert words in note


def test_a_confirmed_visit_names_its_confirmer_and_an_unexamined_ear(store):
    note = paste_note(saved_visit(store, confirmer="Dr Example"))
    assert note.startswith("Otoscopy")
    assert "Confirmed by Dr Example" in note
    assert "RIGHT EAR\nNot examined" in note


def test_the_note_gives_hearing_and_the_step_with_its_source_or_says_that_there_is_none(store):
    visit = dated(store, 0, left=["normal"], hearing={"thresholds_db": {1000: 35}})
    note = paste_note(visit)
    for words in (
        "not passed; 1000 Hz: 35 dB HL",
        "NEXT STEP\nCheck again in 14 to 21 days",
        "Minnesota",
        visit.plan.protocol,
    ):
        assert words in note
    assert "saved before Umbo gave next steps" in paste_note(visit.model_copy(update={"plan": None}))


def test_a_step_that_rests_on_the_model_says_so_wherever_it_stands(store):
    note = paste_note(saved_visit(store, diagnosis=[]))
    assert "Next step: See a clinician within 30 days (Provisional)" in note
    assert "then examined. Provisional: no clinician has confirmed" in note


def test_a_hidden_reading_stays_hidden(store):
    store.change_settings(hide_reading=True)
    note = paste_note(capture(store, start(store)))
    assert "DRAFT" in note
    assert "wax" not in note.lower()


def test_a_later_normal_picture_does_not_hide_an_earlier_finding(store):
    visit = capture(store, start(store), seen=prediction(segment(acute_otitis_media=0.95)))
    visit = capture(store, visit, seen=prediction(segment(normal=0.95)))
    assert "Other captures of this ear read: acute otitis media." in paste_note(visit)


def test_nor_does_the_same_diagnosis_hide_an_earlier_finding(store):
    found = prediction(segment(effusion=0.95, findings={"cholesteatoma": {"yes": 0.9, "no": 0.1}}))
    visit = capture(store, capture(store, start(store), seen=found), seen=prediction(segment(effusion=0.95)))
    assert "Other captures of this ear read: effusion with cholesteatoma." in paste_note(visit)


def test_every_condition_has_its_own_plain_words():
    assert len({explanation(Findings(conditions=[condition])) for condition in Condition}) == len(Condition)

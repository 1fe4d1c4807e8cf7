import pytest

from tests.web.dicom import dicom_of
from tests.web.sending import Tab, after
from umbo.clinic.records import Person, Stage

ADA = {"name": "Ada Müller-Lee", "identifier": "A-17", "birth_date": "2019-03-04"}


def named(room, **tags):
    tab = Tab(room)
    tab.upload(dicom_of(**tags), name="IM1")
    after(tab.enter(new_patient=ADA, examiner="A. Nurse"))
    return tab


@pytest.mark.parametrize(
    "tags",
    [
        {},
        {"PatientName": "MULLER LEE^ADA^JANE", "PatientID": "a17", "PatientBirthDate": "20190304"},
        {"PatientName": "Lee^Ada=李^艾达"},
        {"PatientName": "Anonymous", "PatientID": "ANON"},
    ],
)
def test_a_file_of_the_same_patient_or_of_nobody_is_saved(room, tags):
    assert named(room, **tags).save().status_code == 200


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"PatientName": "Lee^Bo"}, "Lee Bo"),
        ({"PatientName": "Lee^Ada", "PatientID": "A-18"}, "Lee Ada, number A-18"),
        ({"PatientBirthDate": "20190403"}, "born 3 Apr 2019"),
    ],
)
def test_a_file_of_another_patient_holds_up_saving_until_it_is_checked(room, records, tags, words):
    tab = named(room, **tags)
    assert tab.save().json()["problem"].startswith("Not saved")
    assert f"left ear names another patient: {words}." in after(tab.enter())["html"]
    assert (records.visits.get(tab.visit).stage, records.patients.search("")) == (Stage.DRAFT, [])
    assert tab.save(same_patient=True).status_code == 200


def test_a_patient_who_is_already_named_is_compared_at_once(room, records):
    tab = Tab(room)
    tab.enter(patient_id=records.patients.add(Person(**ADA)).id)
    assert "names another patient: <b>Lee Bo" in tab.upload(dicom_of(PatientName="<b>Lee^Bo"), name="IM1")["doubt"]
    assert "&lt;b&gt;Lee Bo" in after(tab.enter())["html"]


def test_moving_a_saved_visit_to_another_patient_is_compared(room, records):
    first = named(room, PatientName="Lee^Ada")
    after(first.save())
    tab = Tab(room, records.visits.get(first.visit))
    assert "names another patient: Lee Ada" in after(tab.enter(patient_id="", new_patient={"name": "Bo Ek"}))["html"]
    assert tab.save(by="Dr B").json()["problem"].startswith("Not saved")

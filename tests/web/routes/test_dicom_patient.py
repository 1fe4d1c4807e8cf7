import pytest

from tests.web.dicom import dicom_of
from tests.web.sending import after, upload
from umbo.clinic.records import Stage

ADA = {"name": "Ada Müller-Lee", "identifier": "A-17", "birth_date": "2019-03-04"}


def named(room, visit, patient=ADA):
    return after(room.post("/room/entries", json=visit | {"new_patient": patient, "examiner": "A. Nurse"}))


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
    visit = named(room, after(upload(room, dicom_of(**tags), name="IM1")))
    assert room.post("/room/save", json=visit).status_code == 200


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"PatientName": "Lee^Bo"}, "Lee Bo"),
        ({"PatientName": "Lee^Ada", "PatientID": "A-18"}, "Lee Ada, number A-18"),
        ({"PatientBirthDate": "20190403"}, "born 2019-04-03"),
    ],
)
def test_a_file_of_another_patient_holds_up_saving_until_it_is_checked(room, records, tags, words):
    visit = named(room, after(upload(room, dicom_of(**tags), name="IM1")))
    assert room.post("/room/save", json=visit).json()["problem"].startswith("Not saved")
    assert f"left ear names another patient: {words}." in room.get(f"/visits/{visit['visit']}/examine").text
    assert records.visits.get(visit["visit"]).stage is Stage.DRAFT
    assert room.post("/room/save", json=visit | {"same_patient": True}).status_code == 200


def test_a_patient_who_is_already_named_is_compared_at_once(room):
    answer = upload(room, dicom_of(PatientName="<b>Lee^Bo"), name="IM1", **named(room, {})).json()
    assert "names another patient: <b>Lee Bo" in answer["notice"]
    assert "&lt;b&gt;Lee Bo" in answer["html"]


def test_moving_a_saved_visit_to_another_patient_is_compared(room, records):
    visit = named(room, after(upload(room, dicom_of(PatientName="Lee^Ada"), name="IM1")))
    room.post("/room/save", json=visit).raise_for_status()
    amendment = {"version": records.visits.get(visit["visit"]).version, "by": "Dr B", "reason": "Wrong patient"}
    answer = room.post("/room/entries", json=visit | amendment | {"new_patient": {"name": "Bo Ek"}})
    assert "names another patient: Lee Ada" in answer.json()["notice"]

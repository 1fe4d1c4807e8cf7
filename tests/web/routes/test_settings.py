import re
import time
from html import unescape

from tests.clinic.records.clinic import saved_visit
from tests.pictures import marked_ear
from tests.web.sending import after, upload
from umbo.clinic.records import Person
from umbo.core.model.model import BUNDLED, load_model


def learn(room):
    html = room.post("/learning").json()["html"]
    while "data-poll" in html:
        time.sleep(0.1)
        html = room.get("/learning").json()["html"]
    return html


def test_a_diagnosis_that_may_echo_the_model_is_not_learned(room, records):
    assert "and there are 0" in learn(room)
    saved_visit(records, confirmer="Nurse Example", taken={"pixels": marked_ear(0, None)})
    html = learn(room)
    assert all(words in html for words in ("0 can be used", "Ears left out: 1.", "If you work alone, tick"))


def test_a_damaged_model_can_be_switched_off(room, records):
    records.models.activate(BUNDLED).write_bytes(b"damaged")
    assert "Go back to the earlier model" in room.get("/settings").text


def test_fhir_names_the_system_of_patient_numbers(room, records):
    visit = saved_visit(records, Person(identifier="7"))

    def system():
        resources = [entry["resource"] for entry in room.get(f"/visits/{visit.id}/fhir.json").json()["entry"]]
        return next(one for one in resources if one["resourceType"] == "Patient")["identifier"][0]["system"]

    own = system()
    assert re.fullmatch("urn:uuid:[0-9a-f-]{36}", own)
    assert "begins with" in room.post("/settings", json={"identifier_system": "our numbers"}).json()["problem"]
    for typed, expected in [("https://example.org/mrn", "https://example.org/mrn"), ("", own)]:
        room.post("/settings", json={"identifier_system": typed})
        assert system() == expected


def test_the_result_is_shown_first_then_switched_on_then_undone(room, records, ear_photo):
    def model_in_use():
        return records.visits.get(after(upload(room, ear_photo.read_bytes()))["visit"]).captures[0].prediction.model

    for seed in range(16):
        label, colour = (("normal", None), ("wax", (120, 70, 20)))[seed % 2]
        saved_visit(records, confirmer="Dr B", diagnosis=[label], taken={"pixels": marked_ear(seed, colour)})
    saved_visit(records, confirmer="Dr B", diagnosis=["retraction"], taken={"pixels": marked_ear(16, None)})
    html = learn(room)
    assert 'Set aside, "retraction": 1.' in unescape(html)
    assert f"In use: <strong>{model_in_use()}</strong>" in html
    assert "Diseased ears read as normal" in html
    learned = re.search(r'name="model" value="([^"]+)"', html)[1]
    assert model_in_use() == load_model().file.identity != learned
    assert room.post("/learning/switch-on", json={"model": "another"}).status_code == 409
    room.post("/learning/switch-on", json={"model": learned})
    assert model_in_use() == learned
    assert f"In use: <strong>{learned}</strong>" in room.get("/settings").text
    room.post("/learning/go-back")
    assert model_in_use() == load_model().file.identity

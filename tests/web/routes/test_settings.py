import re
import time

from tests.clinic.records.clinic import saved_visit
from tests.pictures import marked_ear
from tests.web.sending import after, upload
from umbo.core.model.model import load_model


def learn(room):
    html = room.post("/learning").json()["html"]
    while "data-poll" in html:
        time.sleep(0.1)
        html = room.get("/learning").json()["html"]
    return html


def test_a_diagnosis_that_may_echo_the_model_is_not_learned(room, records):
    saved_visit(records, confirmer="Nurse Example", taken={"pixels": marked_ear(0, None)})
    assert "and there are 0" in learn(room)


def test_the_result_is_shown_first_then_switched_on_then_undone(room, records, ear_photo):
    def model_in_use():
        return records.visits.get(after(upload(room, ear_photo.read_bytes()))["visit"]).captures[0].prediction.model

    for seed in range(16):
        label, colour = (("normal", None), ("wax", (120, 70, 20)))[seed % 2]
        saved_visit(records, confirmer="Dr B", diagnosis=[label], taken={"pixels": marked_ear(seed, colour)})
    html = learn(room)
    assert "Diseased ears read as normal" in html
    learned = re.search(r'name="model" value="([^"]+)"', html)[1]
    assert model_in_use() == load_model().file.identity != learned
    assert room.post("/learning/switch-on", json={"model": "another"}).status_code == 409
    room.post("/learning/switch-on", json={"model": learned})
    assert model_in_use() == learned
    room.post("/learning/go-back")
    assert model_in_use() == load_model().file.identity

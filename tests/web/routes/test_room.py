import json
import subprocess
import sys

import pytest

from tests.clinic.records.clinic import capture, enter
from tests.predictions import prediction, segment
from tests.web.sending import after, at
from umbo.clinic.records import Stage
from umbo.core.pipeline.prediction import Outline

WAX = segment(wax=0.95).model_copy(
    update={"outline": Outline(condition="wax", peak=(9, 9), contours=(((0, 0), (300, 0), (0, 300)),))}
)


@pytest.mark.parametrize(
    ("age", "months"),
    [(("4", "years"), 48), (("1,5", "years"), 18), (("18m", "years"), 18), (("2y 6m", None), 30), ((" ", None), None)],
)
def test_an_age_as_people_enter_it(room, records, age, months):
    change = after(room.post("/room/entries", json={"age": dict(zip(("count", "unit"), age, strict=True))}))
    assert records.visits.get(change["visit"]).age_months == months


@pytest.mark.parametrize(
    ("forms", "cause"),
    [
        ({"age": {"count": "4"}}, "Choose weeks, months or years"),
        ({"age": {"count": "-4", "unit": "years"}}, "not an age"),
        ({"left": {"tympanogram": {"type": "C", "pressure": "220"}}}, "minus sign"),
        ({"left": {"tympanogram": {"type": "B", "ecv": "60"}}}, "impossible"),
        ({"left": {"findings": {"conditions": ["normal", "wax"]}}}, "no other condition"),
        ({"new_patient": {"name": " "}}, "needs a name"),
        ({"new_patient": {"name": "A", "birth_date": "2021-02-30"}}, "Check the birth date"),
        ({"note": "x" * 20_001}, "Check the note"),
    ],
)
def test_a_wrong_entry_is_explained_and_stores_nothing(room, records, forms, cause):
    answer = room.post("/room/entries", json=forms)
    assert (answer.status_code, records.visits.count(Stage.DRAFT)) == (422, 0)
    assert cause in answer.json()["problem"]


def test_one_form_leaves_the_others_alone(room, records):
    visit = enter(records, records.visits.start(), note="Kept", red_flags=["vertigo"])
    change = after(room.post("/room/entries", json=at(visit) | {"left": {"findings": {"conditions": ["wax"]}}}))
    after(room.post("/room/entries", json=change | {"left": {"tympanogram": {"type": "B", "ecv": "0,6"}}}))
    entries = records.visits.get(visit.id).entries
    assert (entries.note, entries.red_flags, entries.left.findings.diagnosis) == ("Kept", ("vertigo",), "wax")
    assert (entries.left.tympanogram.ecv_ml, entries.right.tympanogram) == (0.6, None)


def test_a_stale_change_adds_no_patient(room, records):
    seen = records.visits.start()
    enter(records, seen, note="From another tab")
    assert room.post("/room/entries", json=at(seen) | {"new_patient": {"name": "Ada"}}).status_code == 409
    assert records.patients.search("") == []


def test_a_curve_file_is_typed_and_a_bad_one_is_named(room, records):
    def send(text):
        return room.post("/room/curve", data={"change": json.dumps({"side": "right"})}, files={"file": ("r.csv", text)})

    points = (f"{p};{0.8 + 0.6 * 2 ** -(((p + 220) / 50) ** 2):.3f}".replace(".", ",") for p in range(-400, 201, 6))
    visit = after(send("\n".join(["Pressure (daPa);Admittance (mL)", *points])))["visit"]
    assert records.visits.get(visit).entries.right.tympanogram.type == "C"
    assert room.get(f"/visits/{visit}/tympanograms/right").content.startswith(b"\x89PNG")
    assert send("a,b\n1,2").json()["problem"].startswith("r.csv")


def test_a_hidden_reading_is_not_even_sent(room, records):
    records.change_settings(hide_reading=True)
    visit = capture(records, records.visits.start(), seen=prediction(WAX))
    outline = f"/captures/{visit.captures[0].id}/outlined"
    hidden = room.get(f"/visits/{visit.id}/examine").text
    assert room.get(outline).status_code == 404
    shown = room.post("/room/entries", json=at(visit) | {"left": {"findings": {"drum_not_seen": True}}}).json()["html"]
    for sign in ("95%", "Wax blocks the view", outline):
        assert sign not in hidden
        assert sign in shown
    assert room.get(outline).headers["content-type"] == "image/jpeg"


def test_a_red_flag_stands_above_the_reading(room, records):
    visit = enter(records, capture(records, records.visits.start()), red_flags=["battery"])
    html = room.get(f"/visits/{visit.id}/examine").text
    assert html.index("Needs same-day medical assessment, whatever the picture shows") < html.index("Wax blocks")


@pytest.mark.parametrize(
    ("change", "cause"), [({"side": "left"}, "of the right ear"), ({"side": "right", "high_tone": True}, "Only 226 Hz")]
)
def test_a_curve_of_the_other_ear_or_another_tone_is_refused(room, change, cause):
    def send(change):
        return room.post("/room/curve", data={"change": json.dumps(change)}, files={"file": ("r.csv", table)})

    table = "\n".join(["Ear,daPa,mL", *(f"R,{p},{0.8 + 0.6 * 2 ** -((p / 50) ** 2):.3f}" for p in range(-400, 201, 6))])
    assert cause in send(change).json()["problem"]
    assert send({"side": "right"}).status_code == 200


_WITH_A_SIXTH_FEATURE = """
import sys
from pathlib import Path
from umbo.vocabulary import DRUM_FEATURES
DRUM_FEATURES["light_reflex"] = ("sharp", "scattered")

from starlette.testclient import TestClient
from umbo.web.app import create_app
room = TestClient(create_app(Path(sys.argv[1])))
changed = room.post("/room/entries", json={"left": {"findings": {"light_reflex": "scattered"}}}).json()
print(changed["html"], room.get(f"/visits/{changed['visit']}/note.txt").text)
"""


def test_a_drum_feature_added_to_the_vocabulary_reaches_the_form_the_record_and_the_note(tmp_path):
    command = [sys.executable, "-X", "utf8", "-c", _WITH_A_SIXTH_FEATURE, tmp_path / "clinic"]
    shown = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert '<option value="scattered" selected>Scattered</option>' in shown
    assert "Drum: light reflex: scattered" in shown

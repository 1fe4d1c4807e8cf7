import subprocess
import sys

import pytest

from tests.clinic.records.clinic import capture, enter, start
from tests.predictions import prediction, segment
from tests.web.sending import Tab, after, curve_file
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
    tab = Tab(room)
    after(tab.enter(age=dict(zip(("count", "unit"), age, strict=True))))
    assert records.visits.get(tab.visit).age_months == months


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
    answer = Tab(room).save(**forms)
    assert (answer.status_code, records.visits.count(Stage.DRAFT)) == (422, 0)
    assert cause in answer.json()["problem"]


def test_a_form_at_fault_holds_up_no_other(room, records):
    tab = Tab(room)
    answer = after(
        tab.enter(red_flags=["vertigo"], age={"count": "4"}, left={"tympanogram": {"type": "B", "ecv": "0,6"}})
    )
    entries = records.visits.get(tab.visit).entries
    assert (list(answer["problems"]), answer["is_whole"]) == (["age"], False)
    assert (entries.red_flags, entries.left.tympanogram.ecv_ml, entries.right.tympanogram) == (("vertigo",), 0.6, None)


def test_a_curve_file_is_typed_and_a_bad_one_is_named(room, records):
    def problems(text):
        return after(tab.enter(right=curve_file("r.csv", text.encode())))["problems"]

    tab = Tab(room)
    points = (f"{p};{0.8 + 0.6 * 2 ** -(((p + 220) / 50) ** 2):.3f}".replace(".", ",") for p in range(-400, 201, 6))
    assert problems("\n".join(["Pressure (daPa);Admittance (mL)", *points])) == {}
    assert records.visits.get(tab.visit).entries.right.tympanogram.type == "C"
    assert room.get(f"/visits/{tab.visit}/tympanograms/right").content.startswith(b"\x89PNG")
    assert problems("a,b\n1,2")["right.tympanogram"].startswith("r.csv")


def test_a_hidden_reading_is_not_even_sent(room, records):
    records.change_settings(hide_reading=True)
    visit = capture(records, start(records), seen=prediction(WAX))
    outline = f"/captures/{visit.captures[0].id}/outlined"
    tab = Tab(room, visit)
    hidden = room.get(f"/visits/{visit.id}/examine").text
    hidden += after(tab.enter(left={"findings": {"drum_not_seen": True}}, held=["left"]))["html"]
    assert room.get(outline).status_code == 404
    shown = after(tab.enter(held=[]))["html"]
    for sign in ("95%", "Wax blocks the view", outline):
        assert sign not in hidden
        assert sign in shown
    assert room.get(outline).headers["content-type"] == "image/jpeg"


def test_a_red_flag_stands_above_the_reading(room, records):
    visit = enter(records, capture(records, start(records)), red_flags=["battery"])
    html = room.get(f"/visits/{visit.id}/examine").text
    assert html.index("Needs same-day medical assessment, whatever the picture shows") < html.index("Wax blocks")


@pytest.mark.parametrize(
    ("side", "high_tone", "cause"), [("left", False, "of the right ear"), ("right", True, "Only 226")]
)
def test_a_curve_of_the_other_ear_or_another_tone_is_refused(room, side, high_tone, cause):
    def problems(side, high_tone):
        return after(Tab(room).enter(**{side: curve_file("r.csv", table.encode(), high_tone=high_tone)}))["problems"]

    table = "\n".join(["Ear,daPa,mL", *(f"R,{p},{0.8 + 0.6 * 2 ** -((p / 50) ** 2):.3f}" for p in range(-400, 201, 6))])
    assert cause in problems(side, high_tone)[f"{side}.tympanogram"]
    assert problems("right", False) == {}


_WITH_A_SIXTH_FEATURE = """
import sys
from pathlib import Path
from umbo.vocabulary import DRUM_FEATURES
DRUM_FEATURES["light_reflex"] = ("sharp", "scattered")

from starlette.testclient import TestClient
from umbo.web.app import create_app
room = TestClient(create_app(Path(sys.argv[1])))
draft = {"visit": "the-visit", "key": "the-draft", "edit": 1, "left": {"findings": {"light_reflex": "scattered"}}}
print(room.post("/room/draft", json=draft).json()["html"], room.get("/visits/the-visit/note.txt").text)
"""


def test_a_drum_feature_added_to_the_vocabulary_reaches_the_form_the_record_and_the_note(tmp_path):
    command = [sys.executable, "-X", "utf8", "-c", _WITH_A_SIXTH_FEATURE, tmp_path / "clinic"]
    shown = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert '<option value="scattered" selected>Scattered</option>' in shown
    assert "Drum: light reflex: scattered" in shown

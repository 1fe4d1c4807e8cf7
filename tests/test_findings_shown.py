"""Findings and drum features, from a model file to each place that shows or scores a reading."""

import pytest
from starlette.testclient import TestClient

from tests.models import OUTPUTS, saved, tiny_model
from tests.pictures import clip_of, in_speculum, save
from tests.web.sending import after, upload
from umbo.clinic.export.note import paste_note
from umbo.core.model.card import Output
from umbo.core.model.model import load_model
from umbo.io.tables import read_table
from umbo.web.app import create_app

SAID = ("entilation tube: yes (80%)", "osition: bulging (75%)")


@pytest.fixture
def model(tmp_path):
    return saved(tiny_model(), tmp_path)


@pytest.fixture
def photo(tmp_path):
    return save(in_speculum(), tmp_path / "ear.jpg")


def says_both(text):
    return all(words in " ".join(text.split()) for words in SAID)


def test_analyze(cli, model, photo, tmp_path):
    (reading,) = cli("analyze", photo, "--model", model, "--json", "--out", tmp_path / "out").json
    assert reading["findings"] == {"tube": {"answer": "yes", "probabilities": pytest.approx({"yes": 0.8, "no": 0.2})}}
    assert reading["drum_features"]["position"]["answer"] == "bulging"
    (row,) = read_table(tmp_path / "out/readings.csv", required=["source"]).rows
    assert (row.text("position_predicted"), row.number_in("tube_prob_yes")) == ("bulging", 0.8)
    assert says_both((tmp_path / "out/index.html").read_text(encoding="utf-8"))
    assert says_both(cli("analyze", photo, "--model", model).out)
    copies = [save(in_speculum(), tmp_path / f"{at}.jpg") for at in range(3)]
    assert says_both(cli("analyze", *copies, "--model", model).out)


def test_the_record(model, photo, tmp_path):
    app = create_app(tmp_path / "clinic", load_model(model))
    store, client = app.state.clinic.store, TestClient(app)
    visit = store.visits.get(after(upload(client, photo.read_bytes()))["visit"])
    assert says_both(paste_note(visit))
    assert says_both(client.get(f"/visits/{visit.id}").text)
    store.change_settings(hide_reading=True)
    hidden = store.visits.get(after(upload(client, photo.read_bytes()))["visit"])
    assert not any(words in paste_note(hidden) + client.get(f"/visits/{hidden.id}").text for words in SAID)
    assert load_model(model).file.identity in client.get("/learning").json()["html"]
    assert load_model(model).file.identity in client.get("/settings").text
    client.post("/learning/go-back")
    (capture,) = store.visits.get(after(upload(client, photo.read_bytes()))["visit"]).captures
    assert capture.reading.model == load_model().file.identity
    store.close()


def test_evaluate_scores_them_where_they_are_labelled(cli, photo, tmp_path):
    outputs = (Output(name="diagnosis", classes=("no_aom", "acute_otitis_media")), *OUTPUTS[1:])
    model = saved(tiny_model(outputs=outputs), tmp_path)
    other = saved(tiny_model(outputs=outputs, sampler="equal_width", size=48), tmp_path)
    clip_of(tmp_path / "ear.mp4", (in_speculum(), 1))
    rows = ["ear.jpg,effusion,present,Bulging", "ear.mp4,normal,0,", "ear.jpg,AOM,,neutral", "ear.jpg,No AOM,y,neutral"]
    (tmp_path / "cases.csv").write_text("\n".join(["path,label,tube,position", *rows]))
    (results,) = cli("evaluate", tmp_path / "cases.csv", "--model", model, "--compare", other, "--json").json
    assert results["accuracy"]["value"] == 3 / 4
    scored = {name: (one["n"], one["correct"]) for name, one in results["findings"]["each"].items()}
    assert scored == {"tube": (3, 2), "position": (3, 1)}


def test_adapt_refuses_a_graph_head_before_it_reads_anything(cli, model, tmp_path):
    (tmp_path / "cases/wax").mkdir(parents=True)
    (tmp_path / "cases/wax/broken.jpg").write_bytes(b"no picture")
    run = cli("adapt", tmp_path / "cases", "--model", model, "--out", tmp_path / "new.umbo")
    assert run.status == 1
    assert "cannot be refitted" in run.err
    assert not (tmp_path / "new.umbo").exists()

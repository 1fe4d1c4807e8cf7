"""A model file and a folder of results from release 1b986ca. Neither is ever made again."""

import json
import shutil
import subprocess
from html import unescape
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.pictures import in_speculum, save
from tests.released.test_backups import holds
from umbo.core.demo import draw_ear
from umbo.core.model.file import ModelFile
from umbo.io.tables import read_table

LOG = Path(__file__).with_name("readings.jsonl")  # of synthetic files: a drawn ear, a clip of two, no ear, and none
READINGS = [json.loads(line) for line in LOG.read_text().splitlines()]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    command = ["git", "show", "1b986ca:src/umbo/model/bundled.umbo"]
    if not shutil.which("git") or (shown := subprocess.run(command, cwd=LOG.parent, capture_output=True)).returncode:
        pytest.skip("needs the repository's history")
    (path := tmp_path_factory.mktemp("model") / "released.umbo").write_bytes(shown.stdout)
    return path


def test_a_model_keeps_its_identity_and_its_card(model, tmp_path):
    file = ModelFile.open(model)
    assert file.identity == READINGS[0]["model"]
    file.save(tmp_path / "again.umbo")
    with ZipFile(model) as released, ZipFile(tmp_path / "again.umbo") as again:
        then, now = (json.loads(archive.read("card.json")) for archive in (released, again))
    assert holds(now, then)
    assert holds(file.card.detector.model_dump(mode="json"), then["scouting"])


def test_a_model_reads_as_it_did(model, cli, tmp_path):
    [reading] = cli("analyze", save(draw_ear(360), tmp_path / "drawn.jpg"), "--model", model, "--json").json
    assert reading["model"] == READINGS[0]["model"]
    assert reading["probabilities"] == pytest.approx(READINGS[0]["probabilities"], abs=0.03)


def test_a_folder_of_results_keeps_every_reading_with_its_words(cli, tmp_path):
    (out := tmp_path / "out").mkdir()
    shutil.copy(LOG, out)
    run = cli("analyze", save(in_speculum(), tmp_path / "new.jpg"), "--out", out)
    assert (run.status, f"stay in the results: {len(READINGS)}." in run.err) == (0, True)
    assert (out / LOG.name).read_text().startswith(LOG.read_text())
    rows, columns = read_table(out / "readings.csv", required=["source"]).rows, ("source", "status", "reason")
    page = unescape((out / "index.html").read_text(encoding="utf-8"))
    for row, reading in zip(rows[:-1], READINGS, strict=True):
        assert [*map(row.text, columns)] == [*map(reading.get, columns)]
        assert reading["reason"] in page

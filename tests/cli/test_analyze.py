import json
import os
import subprocess
import sys

import pytest

import umbo
from tests.pictures import blurred, desk, in_speculum, load, save
from umbo.io.tables import read_table

FIXED_KEYS = {
    *("source", "status", "diagnosis", "candidates", "abnormal"),
    *("probabilities", "reason", "width", "height", "frames_used"),
}


@pytest.fixture
def clinic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(in_speculum(), tmp_path / "in/a.jpg")
    save(blurred(in_speculum()), tmp_path / "in/b/blurred.png")
    save(desk(), tmp_path / "in/d.jpg")
    save(desk(), tmp_path / "in/.hidden.jpg")
    (tmp_path / "in/c.jpg").write_bytes((tmp_path / "in/a.jpg").read_bytes()[:3000])
    (tmp_path / "in/notes.txt").write_text("no picture")
    return tmp_path


def test_a_folder_is_read_in_order_and_goes_on_after_a_bad_file(cli, clinic):
    run = cli("analyze", "in", "--json")
    assert run.status == 1
    assert [r["source"].replace(os.sep, "/") for r in run.json] == [
        "in/a.jpg",
        "in/b/blurred.png",
        "in/c.jpg",
        "in/d.jpg",
    ]
    assert [r["status"] for r in run.json][1:] == ["retake", "error", "not_an_ear"]
    assert all(reading.keys() >= FIXED_KEYS for reading in run.json)
    assert run.out.splitlines() == [reading.to_json() for reading in umbo.analyze_many("in")]


def test_a_refusal_is_an_answer_and_the_source_is_as_given(cli, clinic):
    run = cli("analyze", "./in/d.jpg", "--json", "--side", "LEFT")
    assert (run.status, run.json[0]["source"], run.json[0]["side"]) == (0, "./in/d.jpg", "left")


def test_the_terminal_shows_the_answer_and_its_limits(cli, clinic):
    assert "Not assessed: cholesteatoma" in cli("analyze", "in/a.jpg").out
    assert "4 ears:" in cli("analyze", "in").out


def test_a_side_for_several_ears_is_wrong_usage(cli, clinic):
    run = cli("analyze", "in", "--side", "left")
    assert (run.status, run.out) == (2, "")
    assert "--one-ear" in run.err


def test_one_ear_joins_files_and_names_one_that_is_broken(cli, clinic):
    [joined] = cli("analyze", "in/a.jpg", "in/b", "--one-ear", "--side", "right", "--json").json
    assert joined["frames_used"] == 1
    [broken] = cli("analyze", "in", "--one-ear", "--json").json
    assert broken["status"] == "error"
    assert "c.jpg" in broken["reason"]


def test_a_table_gives_each_ear_its_side_and_a_bad_row_is_only_its_own_error(cli, clinic):
    (clinic / "in/ears.csv").write_text("Monday\n\nFile;Side\nb\\blurred.png;R\nd.jpg;both\nd.jpg;\n")
    run = cli("analyze", "in/ears.csv", "--json")
    assert [(r["status"], r["side"]) for r in run.json] == [("retake", "right"), ("error", None), ("not_an_ear", None)]
    assert "row 5" in run.json[1]["reason"]


@pytest.mark.parametrize("path", ["absent.jpg", "absent.csv", "empty"])
def test_nothing_to_read_is_an_error(cli, clinic, path):
    (clinic / "empty").mkdir()
    run = cli("analyze", path, "--json")
    assert (run.status, run.json[0]["status"]) == (1, "error")


def test_out_keeps_a_log_and_sums_up_each_file_once(cli, clinic):
    first, second = (cli("analyze", "in", "--json", "--out", "in/results") for _ in range(2))
    assert first.out == second.out
    assert (clinic / "in/results/readings.jsonl").read_text() == first.out
    rows = read_table(clinic / "in/results/readings.csv", required=["source", "status", "prob_normal"]).rows
    assert [row.text("status") for row in rows] == [reading["status"] for reading in first.json]
    assert (clinic / "in/results/index.html").read_text(encoding="utf-8").count("<article") == 4


def test_a_log_that_was_cut_off_loses_only_its_last_line(cli, clinic):
    cli("analyze", "in/a.jpg", "--out", "out")
    with (clinic / "out/readings.jsonl").open("a") as log:
        log.write('{"source": "cut')
    cli("analyze", "in/d.jpg", "--out", "out")
    assert len(read_table(clinic / "out/readings.csv", required=["source"]).rows) == 2


def test_the_outlined_frame_stands_beside_the_untouched_one(cli, ears, tmp_path):
    [reading] = cli("analyze", ears["wax"], "--json", "--out", tmp_path).json
    pair, original = load(tmp_path / reading["picture"]).astype(int), load(ears["wax"]).astype(int)
    width = original.shape[1]
    assert (abs(pair[:, :width] - original).max(axis=2) > 60).sum() == 0
    assert (abs(pair[:, -width:] - original).max(axis=2) > 60).sum() > 300


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such file names")
def test_a_file_name_stays_text_everywhere(cli, clinic):
    names = ["=1+1.jpg", "<img src=x>[red]\x1b[2J.jpg", os.fsdecode(b"caf\xe9.jpg")]
    for name in names:
        save(in_speculum(), clinic / name)
    run = cli("analyze", *names, "--out", "out")
    assert run.status == 0
    assert "[red]" in run.out
    assert "\x1b[2J" not in run.out
    assert "<img src=x>" not in (clinic / "out/index.html").read_text(encoding="utf-8")
    assert "\n=1+1" not in (clinic / "out/readings.csv").read_text(encoding="utf-8")
    assert [json.loads(line)["source"] for line in (clinic / "out/readings.jsonl").read_text().splitlines()] == names


def test_an_unwritable_out_is_a_message(cli, clinic):
    run = cli("analyze", "in/a.jpg", "--out", "in/a.jpg/out")
    assert run.status == 1
    assert run.err.startswith("Error: ")


def test_the_demo_says_that_it_is_a_drawing_and_takes_the_ordinary_path(cli, tmp_path):
    run = cli("demo", "--json", "--out", tmp_path)
    assert "drawing" in run.err
    assert run.json[0]["frames_used"] > 1
    assert run.json[0]["probabilities"] == umbo.analyze(tmp_path / "drawn-ear.mp4").probabilities


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "cv2", "onnxruntime", "pydantic"}),
        (["analyze", "in/a.jpg"], {"torch", "scipy", "pandas", "sklearn", "matplotlib", "av", "pydicom"}),
    ],
)
def test_nothing_heavy_is_imported_without_need(clinic, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "umbo", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("blank", ["NA", "n/a", "#N/A", "-", "?", "Unknown"])
def test_a_cell_that_says_it_has_no_value_is_empty(cli, clinic, blank):
    (clinic / "ears.csv").write_text(f"path,side,age,tympanogram\nin/d.jpg,{blank},{blank},{blank}\n")
    (reading,) = cli("analyze", "ears.csv", "--json").json
    assert [reading[key] for key in ("status", "side", "age_months", "tympanogram")] == ["not_an_ear", None, None, None]


def test_two_tables_that_list_the_same_name_both_reach_the_summary(cli, clinic):
    for site, picture in {"north": desk(), "south": blurred(in_speculum())}.items():
        save(picture, clinic / site / "1.jpg")
        (clinic / site / "ears.csv").write_text("path\n1.jpg\n")
    for _ in range(2):
        cli("analyze", "north/ears.csv", "south/ears.csv", "--out", "out")
        rows = read_table(clinic / "out/readings.csv", required=["status"]).rows
        assert [row.text("status") for row in rows] == ["not_an_ear", "retake"]


def test_a_photo_with_a_tables_suffix_is_a_photo(cli, clinic):
    (clinic / "in/d.jpg").rename("photo.csv")
    assert cli("analyze", "photo.csv", "--json").json[0]["status"] == "not_an_ear"


def test_a_side_is_spelled_as_in_a_table(cli, clinic):
    assert cli("analyze", "in/d.jpg", "--side", "L", "--json").json[0]["side"] == "left"
    assert cli("analyze", "in/d.jpg", "--side", "both").status == 2

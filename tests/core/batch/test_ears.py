import csv
import json
from pathlib import Path

import pytest

import umbo
from umbo.core.batch.ears import find_ears


def test_a_folder_run_counts_what_it_skips(tmp_path):
    (tmp_path / "more").mkdir()
    names = ["a.jpg", "a.zip", "more/b.ZIP", "more/.c.jpg.icloud", "notes", ".d.jpg", "._a.jpg", ".DS_Store"]
    for name in names:
        (tmp_path / name).touch()
    told = []
    assert len(find_ears([str(tmp_path)], tell=told.append)) == 1
    [message] = told
    assert "skipped 5 files: 2 .zip, 1 hidden, 1 not downloaded from the cloud, 1 without a suffix." in message


def test_folders_are_searched_in_depth_in_sorted_order(tmp_path):
    for number in reversed(range(30)):
        (folder := tmp_path / f"{number // 10}").mkdir(exist_ok=True)
        (folder / f"{number % 10}.jpg").touch()
    assert [ear.sources[0] for ear in find_ears([str(tmp_path)])] == sorted(tmp_path.rglob("*.jpg"))


HEADER = "path,Study ID,diagnosis,Status,prob_normal,Note,Note,\n"


def saved_rows(archive):
    with (archive.out / "readings.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_they_are_named_and_carried_into_every_result(archive, cli):
    archive.add("a.jpg")
    Path("ears.csv").write_text(f"{HEADER}archive/a.jpg,007,wax,seen,1,=1+1,é,x\ngone.jpg,008\n", encoding="utf-8")
    done = cli("analyze", "ears.csv", "--out", "out", "--json")
    assert '"Study ID", "diagnosis", "Status"' in done.err
    assert done.json[0]["extra"] == {
        "Study ID": "007",
        "diagnosis": "wax",
        "Status": "seen",
        "prob_normal": "1",
        "Note": "=1+1",
        "Note (column 7)": "é",
        "column 8": "x",
    }
    first, second = saved_rows(archive)
    assert (first["status"], first["extra_Status"]) == (done.json[0]["status"], "seen")
    assert (first["extra_diagnosis"], first["extra_prob_normal"], first["Note"]) == ("wax", "1", "'=1+1")
    assert (second["status"], second["Study ID"], second["Note"]) == ("error", "008", "")


def test_a_resumed_run_takes_them_from_the_table_without_reading_again(archive, cli):
    archive.add("a.jpg", "b.jpg")
    assert [line["extra"] for line in cli("analyze", "archive", "--out", "out", "--json").json] == [{}, {}]
    as_released = [{key: line[key] for key in line.keys() - {"extra", "notice"}} for line in archive.log]
    (archive.out / "readings.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in as_released))
    archive.opened()
    for site, lines in (("north", 4), ("north", 4), ("south", 5)):
        Path("ears.csv").write_text(f"path,site\narchive/a.jpg,{site}\narchive/b.jpg,east\n")
        done = cli("analyze", "ears.csv", "--out", "out", "--json")
        assert [line["extra"]["site"] for line in done.json] == archive.column("site") == [site, "east"]
        assert (len(archive.log), archive.opened()) == (lines, [])


def test_one_ear_keeps_those_of_all_its_rows(archive, cli):
    archive.add("a.jpg")
    Path("ears.csv").write_text("path,id,take\narchive/a.jpg,7,1\narchive/a.jpg,7,2\n")
    assert cli("analyze", "ears.csv", "--one-ear", "--json").json[0]["extra"] == {"id": "7", "take": "1; 2"}


@pytest.mark.parametrize(
    ("header", "cell", "is_noticed"),
    [("Middle ear test", "type B", True), ("Tymp notes", "looked flat", True), ("", "B", True), ("site", "B", False),
     ("Colour", "red", False)],
)  # fmt: skip
def test_a_reading_tells_of_one_that_may_be_a_tympanogram(archive, caplog, header, cell, is_noticed):
    archive.add("a.jpg")
    Path("ears.csv").write_text(f"path,age,{header}\narchive/a.jpg,4y,{cell}\n")
    [reading] = umbo.analyze_many("ears.csv")
    assert ("If it holds a tympanogram" in reading.reason) == is_noticed
    assert f'"{header or "column 3"}"' in caplog.text


def test_a_tympanogram_s_columns_are_not_among_them(archive, cli):
    archive.add("a.jpg")
    Path("ears.csv").write_text("File,Ear,Age (years),Tympanogram result,ECV\narchive/a.jpg,L,4,B,2.5\n")
    done = cli("analyze", "ears.csv", "--json")
    assert (done.json[0]["tympanogram"]["pattern"], done.json[0]["extra"]) == ("flat_large_volume", {})
    assert "does not use" not in done.err


def test_a_missing_file_s_row_gets_them_on_resuming(archive, cli):
    for site in ("north", "south"):
        Path("ears.csv").write_text(f"path,site\ngone.jpg,{site}\n")
        cli("analyze", "ears.csv", "--out", "out")
        assert archive.column("site") == [site]

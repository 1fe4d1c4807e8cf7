import json
import os
import sys
from pathlib import Path

import psutil
import pytest

import umbo
from tests.models import saved, tiny_model
from tests.pictures import blurred, desk, in_speculum, save
from umbo.core.batch import job
from umbo.core.batch.log import place_of
from umbo.core.pipeline.ear import Ear
from umbo.io.media import find_media


def names(readings):
    return [Path(reading["source"]).name for reading in readings]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_run_shuts_out_a_second_leaves_no_process_and_is_resumed(archive, cli):
    files = ["a.jpg", "b.jpg", "c-slow.jpg", "d.jpg"]
    archive.add(*files)
    (archive.home / "hold").touch()
    first = archive.start("--out", "out")
    printed = [json.loads(first.stdout.readline()) for _ in range(2)]
    worker = archive.wait_until_opened("c-slow.jpg")
    second = cli("analyze", "archive", "--out", "out")
    assert (second.status, second.out) == (1, "")
    assert "Another run" in second.err

    started = [child.pid for child in psutil.Process(first.pid).children(recursive=True)]
    assert worker in started
    first.kill()
    first.wait()
    archive.wait_for(lambda: all(map(has_ended, started)))
    assert archive.log == printed
    with (archive.out / "readings.jsonl").open("a") as log:
        log.write('{"source": "archive/c-sl')
    (archive.home / "hold").unlink()
    archive.opened()

    resumed = cli("analyze", "archive", "--out", "out", "--json")
    assert (resumed.status, names(resumed.json)) == (0, files)
    assert "2 of 4 already read" in resumed.err
    assert {name for name, _ in archive.opened()} == {"c-slow.jpg", "d.jpg"}
    assert archive.log == resumed.json
    assert archive.column("status") == [reading["status"] for reading in resumed.json]
    assert (archive.out / "index.html").read_text(encoding="utf-8").count("<article") == 4
    for logged, plain in zip(archive.log, umbo.analyze_many("archive"), strict=True):
        assert logged.items() >= (json.loads(plain.to_json()) | {"picture": logged["picture"]}).items()


def test_only_what_has_changed_is_read_again(archive, cli):
    archive.add("kept.jpg", "lost-picture.jpg", "damaged-line.jpg")
    save(desk(), archive.folder / "swapped.bmp")
    (archive.folder / "broken.jpg").write_bytes(b"no picture")
    before = {Path(r["source"]).stem: r for r in cli("analyze", "archive", "--out", "out", "--json").json}
    archive.opened()

    archive.add("added.jpg")
    was = (archive.folder / "swapped.bmp").stat()
    save(blurred(in_speculum()), archive.folder / "swapped.bmp")
    os.utime(archive.folder / "swapped.bmp", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert (archive.folder / "swapped.bmp").stat().st_size == was.st_size
    (archive.out / before["lost-picture"]["picture"]).write_bytes(b"")
    log = archive.out / "readings.jsonl"
    log.write_bytes(log.read_bytes().replace(b'damaged-line.jpg"', b"\0\xff"))

    after = cli("analyze", archive.folder, "--out", "out", "--json")  # the same folder, spelled otherwise
    again = {"added.jpg", "broken.jpg", "damaged-line.jpg", "lost-picture.jpg", "swapped.bmp"}
    assert {name for name, _ in archive.opened()} == again
    assert all(Path(reading["source"]).is_absolute() for reading in after.json)
    rows = sorted(zip((Path(name).name for name in archive.column("source")), archive.column("status"), strict=True))
    assert rows == [(Path(reading["source"]).name, reading["status"]) for reading in after.json]
    assert (before["swapped"]["status"], dict(rows)["swapped.bmp"]) == ("not_an_ear", "retake")
    assert log.read_bytes().count(b"broken.jpg") == 1
    assert all((archive.out / name).stat().st_size for name in archive.column("picture") if name)


def test_another_model_or_option_replaces_the_row(archive, cli):
    archive.add("a.jpg")
    other = saved(tiny_model(), archive.home)
    changes = [[], ["--model", other], [], ["--side", "left"], ["--side", "right"], ["--age", "4y"]]
    changes += [["--tympanogram", "A"], ["--tympanogram", "B"], ["--tympanogram", "B", "--rule", "lu-2026"]]
    changes += [["--tympanogram", "B", "--rule", "lu-2026", "--cutoffs", "textbook"]]
    for lines, options in enumerate(changes, start=1):
        first, second = (cli("analyze", "archive", "--out", "out", "--json", *options) for _ in range(2))
        assert ("Resuming" in first.err, "Resuming" in second.err) == (False, True)
        assert (len(archive.log), archive.log[-1:], second.out) == (lines, first.json, first.out)
        assert archive.column("model") == [first.json[0]["model"]]


def test_a_file_in_two_rows_is_two_ears_and_a_corrected_row_leaves_no_error(archive, cli):
    archive.add("a.jpg")
    for age in ("4", "4y", "4y"):
        Path("ears.csv").write_text(f"path,age\narchive/a.jpg,1y\narchive/a.jpg,{age}\n")
        cli("analyze", "ears.csv", "--out", "out")
    assert [reading["status"] == "error" for reading in archive.log] == [False, True, False]
    assert list(map(float, archive.column("age_months"))) == [12, 48]


def test_a_fault_of_umbos_own_on_one_file_does_not_end_the_batch(archive, monkeypatch):
    archive.add("a.jpg", "b.jpg")
    read_ear = job.read_ear
    monkeypatch.setattr(job, "read_ear", lambda ear, *rest: 1 / 0 if "a.jpg" in ear.name else read_ear(ear, *rest))
    failed, fine = umbo.analyze_many("archive")
    assert (failed.status, fine.status) == ("error", "not_an_ear")
    assert "ZeroDivisionError" in failed.reason


def test_the_pictures_of_an_earlier_run_are_no_ears_unless_named(archive, cli):
    archive.add("a.jpg")
    [first] = cli("analyze", "archive", "--out", "archive/first", "--json").json
    assert names(cli("analyze", "archive", "--out", "archive/second", "--json").json) == ["a.jpg"]
    assert list(find_media(archive.folder)) == [archive.folder / "a.jpg"]  # as audit and train search
    assert list(find_media(archive.folder / "first/best-frames")) == [archive.folder / "first" / first["picture"]]


@pytest.mark.parametrize("name", ["readings.csv", "index.html", "best-frames/mine.jpg"])
def test_a_users_own_file_is_never_replaced(archive, cli, name):
    archive.add("a.jpg")
    (own := archive.out / name).parent.mkdir(parents=True)
    own.write_text("mine")
    for _ in range(2):
        run = cli("analyze", "archive", "--out", "out")
        assert (run.status, own.read_text()) == (2, "mine")
        assert name.partition("/")[0] in run.err


def test_two_files_of_one_name_are_told_apart(archive, cli, monkeypatch):
    archive.add("north/1.jpg", "south/1.jpg")
    for site in ("north", "south", "north"):
        monkeypatch.chdir(archive.folder / site)
        run = cli("analyze", "1.jpg", "--out", archive.out, "--json")
        assert run.json[0]["source"] == "1.jpg"
    south = str(archive.folder / "south/1.jpg")
    assert archive.column("source") == ["1.jpg", south]
    assert f">{south}<" in (archive.out / "index.html").read_text(encoding="utf-8")
    assert "north" not in (archive.out / "readings.jsonl").read_text()
    assert "stay in the results: 1." in run.err


def test_a_run_while_the_drive_is_away_loses_no_reading(archive, cli):
    archive.add("a.jpg")
    Path("ears.csv").write_text("path\narchive/a.jpg\n")
    first = cli("analyze", "ears.csv", "--out", "out", "--json")
    archive.folder.rename("away")
    missing = cli("analyze", "ears.csv", "--out", "out", "--json")
    assert (missing.status, missing.json[0]["status"]) == (1, "error")
    assert archive.column("status") == [first.json[0]["status"]] != ["error"]
    Path("away").rename(archive.folder)
    back = cli("analyze", "ears.csv", "--out", "out", "--json")
    assert (back.out, archive.log) == (first.out, first.json)
    assert back.err.startswith("Resuming: 1 of 1")
    assert "earlier runs" not in back.err


def test_on_macos_case_and_accents_do_not_make_another_ear(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    typed, listed, other = (place_of(Ear(name, (name,))) for name in ("zo\xeb.jpg", "Zoe\u0308.JPG", "zoe.jpg"))
    assert typed == listed != other


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_only_their_owner_can_read_the_results(archive, cli, monkeypatch):
    monkeypatch.setattr("umbo.core.batch.pages.CARDS_A_PAGE", 1)
    archive.add("a.jpg", "b.jpg")
    umask = os.umask(0o022)
    try:
        cli("analyze", "archive", "--out", "out")
        assert {path.stat().st_mode & 0o777 for path in (archive.out, *archive.out.rglob("*"))} == {0o600, 0o700}
        for path in (archive.out, *archive.out.iterdir()):
            path.chmod(0o755)
        cli("analyze", "archive", "--out", "out")
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o077 for path in archive.out.iterdir()} == {0}
    assert archive.out.stat().st_mode & 0o777 == 0o755

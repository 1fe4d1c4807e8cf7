import json
import os
from pathlib import Path

import psutil

import umbo
from tests.models import saved, tiny_model
from tests.pictures import blurred, desk, in_speculum, save
from umbo.batch import job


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

    first.kill()
    first.wait()
    archive.wait_for(lambda: has_ended(worker))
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

import csv
import errno
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.clinic.export.writing import named
from tests.clinic.records.clinic import enter, saved_visit
from tests.pictures import drawn_ear, in_speculum, load
from tests.predictions import prediction
from umbo.clinic.export.research import export_research
from umbo.clinic.records import Person, StorageError
from umbo.errors import UmboError
from umbo.research.datasets.cases import read_cases


def _with_burnt_in_name():
    pixels = np.zeros((240, 320, 3), np.uint8)
    pixels[np.hypot(*np.ogrid[-120:120, -160:160]) < 100] = (200, 120, 110)
    pixels[200:208, 20:50] = 255
    return pixels


def test_only_confirmed_consented_ears_leave_and_without_identity(store, tmp_path):
    taken = {"pixels": _with_burnt_in_name(), "original": b"secret", "original_name": "secret.jpg"}
    agreed = {"research_consent": True, "confirmer": "Dr Secret"}
    first = saved_visit(store, Person(name="Secret", identifier="secret"), note="secret", taken=taken, **agreed)
    saved_visit(store, patient=first.patient, diagnosis=["tube"], taken=taken, **agreed)
    saved_visit(store, diagnosis=["normal"], taken=taken, **agreed)
    saved_visit(store, confirmer="D")
    enter(store, saved_visit(store, **agreed), by="N", research_consent=False)
    saved_visit(store, research_consent=True)
    saved_visit(store, diagnosis=["wax", "tube"], **agreed)
    saved_visit(store, taken={"seen": prediction(obstacle="not_an_ear")}, **agreed)

    done = export_research(store, tmp_path / "out")
    assert (done.cases, done.patients) == (3, 2)
    assert done.left_out == {
        "no consent": 2,
        "not confirmed": 1,
        "no single condition": 1,
        "no good picture of one ear": 1,
    }
    cases = {case.label: case for case in read_cases(done.manifest)}
    assert cases["perforation"].patient == cases["tube"].patient != cases["normal"].patient
    text = done.manifest.read_text("utf-8-sig")
    assert {row["side"] for row in csv.DictReader(text.splitlines())} == {"left"}
    for identity in ("secret", first.patient.id, first.id, first.captures[0].pictures[0].stem, "-"):
        assert identity not in text.lower()
    assert set((tmp_path / "out").rglob("*.*")) == {done.manifest, *(case.path for case in cases.values())}
    with Image.open(cases["tube"].path) as picture:
        assert [marker for marker, _ in picture.applist] == ["APP0"]
        assert np.array(picture)[200:208, 20:50].max() < 10
        assert np.array(picture)[120, 160, 0] > 190
    again = read_cases(export_research(store, tmp_path / "again").manifest)
    assert not {case.patient for case in again} & {case.patient for case in cases.values()}


def test_a_used_folder_and_an_empty_export_are_refused(store, tmp_path):
    saved_visit(store)
    with pytest.raises(UmboError, match="not empty"):
        export_research(store, tmp_path)
    with pytest.raises(UmboError, match="no consent: 1"):
        export_research(store, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def _consented(store, pixels):
    saved_visit(store, confirmer="D", research_consent=True, taken={"pixels": pixels})


def test_text_is_blackened_beside_the_circle_and_elsewhere_keeps_the_picture_in(store, tmp_path):
    app_screen = np.pad(drawn_ear(), ((150, 200), (0, 0), (0, 0)))
    app_screen[:150] = app_screen[-200:] = (255, 205, 215)
    _consented(store, named(app_screen, (240, 90), colour="black"))
    _consented(store, named(drawn_ear(), (120, 460)))
    _consented(store, named(in_speculum()))
    with pytest.raises(UmboError, match="possible text on the picture: 3"):
        export_research(store, tmp_path / "out")
    _consented(store, named(in_speculum(), (80, 20), size=16))
    done = export_research(store, tmp_path / "out")
    assert (done.cases, done.patients, done.left_out) == (1, 1, {"possible text on the picture": 3})
    (picture,) = (tmp_path / "out/pictures").iterdir()
    assert [case.path for case in read_cases(done.manifest)] == [picture]
    assert load(picture)[:40, :160].max() < 10


def test_a_full_disk_is_named_and_leaves_nothing_in_the_next_try_s_way(store, tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    _consented(store, in_speculum())
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        with pytest.raises(StorageError, match="disk is full"):
            export_research(store, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert export_research(store, tmp_path / "out").cases == 1


def test_what_a_killed_export_left_is_cleared(store, tmp_path):
    _consented(store, in_speculum())
    (left := tmp_path / "out/umbo-export.partial/pictures").mkdir(parents=True)
    (left / "withdrawn.jpg").touch()
    done = export_research(store, tmp_path / "out")
    assert set((tmp_path / "out").rglob("*.*")) == {done.manifest, read_cases(done.manifest)[0].path}

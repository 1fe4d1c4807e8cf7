import json
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pydicom
import pytest
from PIL import Image

from tests.clinic.records.clinic import answer, capture, enter, marked, saved_visit, swap
from tests.predictions import prediction
from umbo.clinic.export.dicom import dicom_files, dicom_zip
from umbo.clinic.records import Person

AWKWARD = [
    Person(name="王小明 Иван محمد"),
    Person(name="A^B=C\\D " + "Ё" * 100, identifier="1\\2"),
    Person(identifier="9" * 65),
]


def _images(visit):
    with ZipFile(BytesIO(dicom_zip(visit, "Riverside"))) as archive:
        return {name: pydicom.dcmread(BytesIO(archive.read(name))) for name in archive.namelist()}


def test_each_ear_has_its_laterality_and_unmirrored_pixels(visit):
    images = _images(visit)
    assert {name: image.Laterality for name, image in images.items()} == {"right-1.dcm": "R", "left-1.dcm": "L"}
    right, left = images.values()
    assert left.SOPClassUID == "1.2.840.10008.5.1.4.1.1.77.1.1"
    assert left.StudyInstanceUID == right.StudyInstanceUID
    assert left.SeriesInstanceUID != right.SeriesInstanceUID
    assert (left.PatientName.family_name, left.PatientID, left.PatientBirthDate) == (
        "Zoë Example",
        "AB-123",
        "20190304",
    )
    assert np.abs(left.pixel_array - marked().astype(int)).mean() < 4
    assert left.ImageComments.startswith("Needs same-day medical assessment")
    assert "UNCONFIRMED" in left.ImageComments


def test_uids_stay_until_the_visit_is_amended(store, visit):
    uid = _images(visit)["left-1.dcm"].SOPInstanceUID
    assert _images(visit)["left-1.dcm"].SOPInstanceUID == uid
    assert _images(swap(store, visit, by="N"))["right-1.dcm"].SOPInstanceUID != uid


def test_the_chosen_picture_is_first_and_a_kitchen_is_left_out(store):
    kitchen = {"pixels": marked(50), "seen": prediction(obstacle="not_an_ear")}
    visit = capture(store, saved_visit(store, taken=kitchen), by="N", pixels=marked(60))
    visit = capture(store, visit, by="N", pixels=marked(70))
    images = {name: (image.InstanceNumber, image.Columns) for name, image in _images(visit).items()}
    assert images == {"left-1.dcm": (1, 70), "left-2.dcm": (2, 60)}


def test_dicom_s_separators_stay_text_and_an_identifier_is_never_altered(store):
    visit = saved_visit(store, AWKWARD[1])
    image = _images(visit)["left-1.dcm"]
    assert image.PatientName.family_name.startswith("A B C/D Ё")
    assert (image.PatientID, image.PatientComments) == (visit.patient.id, f"As entered: {AWKWARD[1].name} 1\\2")


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dciodvfy, from dicom3tools")
def test_dciodvfy_has_no_complaint(store, visit, tmp_path):
    def verdict(content):
        (tmp_path / "image.dcm").write_bytes(content)
        done = subprocess.run(["dciodvfy", tmp_path / "image.dcm"], capture_output=True, text=True, errors="replace")
        return (done.stdout + done.stderr).strip().splitlines()

    for _, content in dicom_files(visit):
        assert verdict(content) == ["VLEndoscopicImage"]
    for person in AWKWARD:
        ((_, content),) = dicom_files(saved_visit(store, person), "\\" * 100)
        assert [line for line in verdict(content) if line.startswith("Error")] == []
    assert any(line.startswith("Error") for line in verdict(content.replace(b"CS\x02\x00L ", b"CS\x02\x00X ")))


@pytest.fixture
def exports(store, tmp_path):
    """The files of one visit, exported anew after each correction."""
    visits = [saved_visit(store, Person(name="Zoë Example", identifier="1"))]
    store.patients.update(visits[0].patient.id, Person(name="Zoë Example", identifier="2"), version=1)
    visits.append(store.visits.get(visits[0].id))
    visits.append(enter(store, visits[-1], by="N", red_flags=["vertigo"]))
    visits.append(answer(store, visits[-1], "left", "normal", by="N"))
    visits.append(store.visits.confirm(visits[0].id, version=visits[-1].version, by="D"))
    files = [tmp_path / f"{number}.dcm" for number in range(len(visits))]
    for file, visit in zip(files, visits, strict=True):
        file.write_bytes(dict(dicom_files(visit, "Riverside"))["left-1.dcm"])
    return files


@pytest.mark.skipif(not shutil.which("dcentvfy"), reason="needs dcentvfy, from dicom3tools")
def test_dcentvfy_has_no_complaint_across_corrections(exports):
    def verdict():
        done = subprocess.run(["dcentvfy", *exports], capture_output=True, text=True, errors="replace")
        return done.stdout + done.stderr

    assert verdict() == ""
    image = pydicom.dcmread(exports[2])
    image.StudyInstanceUID = pydicom.dcmread(exports[1]).StudyInstanceUID
    image.save_as(exports[2])
    assert "StudyDescription" in verdict()


@pytest.mark.skipif(not shutil.which("dcmj2pnm"), reason="needs DCMTK")
def test_dcmtk_reads_the_same_text_and_pixels(exports, tmp_path):
    dump = subprocess.run(["dcmdump", "+L", exports[-1]], capture_output=True, check=True)
    assert dump.stderr == b""
    for words in ("[Zoë Example^]", "CS [L]", "[RED FLAG: needs same-day", "Clinician's diagnosis: Normal.]"):
        assert words in dump.stdout.decode()
    subprocess.run(["dcmj2pnm", exports[-1], tmp_path / "image.ppm"], check=True)
    with Image.open(tmp_path / "image.ppm") as picture:
        assert np.abs(np.array(picture, int) - marked()).mean() < 4


def test_an_archive_files_each_correction_and_takes_a_repeat_once(exports, tmp_path):
    orthanc, alone = shutil.which("Orthanc", path="/usr/sbin"), ["unshare", "--map-root-user", "--net"]
    if not (orthanc and shutil.which("ip")) or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("needs Orthanc, ip, and leave to make a network namespace")
    command = [*alone, sys.executable, Path(__file__).with_name("archive.py"), orthanc, *exports, exports[-1]]
    filed = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert [one["Status"] for one in filed] == ["Success"] * len(exports) + ["AlreadyStored"]
    assert [(one["PatientID"], one["PatientName"]) for one in filed[:2]] == [
        ("1", "Zoë Example^"),
        ("2", "Zoë Example^"),
    ]
    assert [one["StudyDescription"].startswith("RED FLAG") for one in filed[:3]] == [False, False, True]
    with Image.open(exports[-1].with_suffix(".png")) as picture:
        assert np.abs(np.array(picture, int) - marked()).mean() < 4

import shutil
import subprocess
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pydicom
import pytest

from tests.clinic.records.clinic import marked, saved_visit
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
    assert (
        _images(store.visits.swap_sides(visit.id, version=visit.version, by="N"))["right-1.dcm"].SOPInstanceUID != uid
    )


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

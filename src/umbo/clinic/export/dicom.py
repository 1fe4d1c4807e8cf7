"""A visit's pictures as DICOM VL Endoscopic images: one study, and a series for each ear."""

import re
from collections.abc import Iterator
from datetime import datetime
from io import BytesIO
from uuid import UUID, uuid5
from zipfile import ZipFile

from PIL import Image
from pydicom import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.uid import JPEGBaseline8Bit, VLEndoscopicImageStorage

from umbo import __version__
from umbo.clinic.export import wording
from umbo.clinic.export.pictures import stored_jpeg
from umbo.clinic.records import EarRecord, Patient, RecordError, Stage, Visit
from umbo.language import gettext
from umbo.vocabulary import Side

_LINE_BYTES, _TEXT_BYTES = 64, 10_240
_SNOMED_EAR = "117590005"


def dicom_zip(visit: Visit, clinic_name: str = "") -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in dicom_files(visit, clinic_name):
            archive.writestr(name, content)
    return buffer.getvalue()


def dicom_files(visit: Visit, clinic_name: str = "") -> Iterator[tuple[str, bytes]]:
    """A name such as "left-1.dcm" and the content. An ear's chosen picture is first, and then others that show it.

    An archive keeps the first attributes that it gets under a UID, so each UID follows from all that it stands for.
    """
    patient = wording.patient_of_saved(visit)
    if not any(ear.captures for ear in visit.ears):
        raise RecordError(gettext("This visit has no picture to export as DICOM."))
    study = _study(visit, patient, clinic_name)
    study.StudyInstanceUID = _uid(visit, patient.id, *_values(study))
    for series_number, ear in enumerate(visit.ears, 1):
        if ear.capture is None:
            continue
        captures = [ear.capture, *(other for other in ear.captures if other.shows_ear and other != ear.capture)]
        series = _series(visit, ear, series_number)
        series.SeriesInstanceUID = _uid(visit, study.StudyInstanceUID, *_values(series), *(c.id for c in captures))
        for number, capture in enumerate(captures, 1):
            image = _pixels(stored_jpeg(capture.pictures[0]))
            image.update(study)
            image.update(series)
            image.SOPInstanceUID = _uid(visit, series.SeriesInstanceUID, capture.id)
            image.InstanceNumber = number
            image.ContentDate, image.ContentTime = _day_and_time(capture.made_at.astimezone(visit.started_at.tzinfo))
            image.file_meta = FileMetaDataset()
            image.file_meta.TransferSyntaxUID = JPEGBaseline8Bit
            buffer = BytesIO()
            image.save_as(buffer, enforce_file_format=True)
            yield f"{ear.side}-{number}.dcm", buffer.getvalue()


def _study(visit: Visit, patient: Patient, clinic_name: str) -> Dataset:
    study = Dataset()
    study.SpecificCharacterSet = "ISO_IR 192"
    study.SOPClassUID = VLEndoscopicImageStorage
    study.PatientName = _person(patient.name)
    # An identifier that was altered to fit could be someone else's.
    study.PatientID = patient.identifier if _line(patient.identifier) == patient.identifier != "" else patient.id
    if study.PatientName != f"{patient.name}^" or patient.identifier not in ("", study.PatientID):
        entered = f"{patient.name} {patient.identifier}".strip()
        study.PatientComments = gettext("As entered: %(patient)s", patient=entered)
    study.PatientBirthDate = patient.birth_date
    study.PatientSex = patient.sex[0].upper() if patient.sex else ""
    study.StudyID = visit.id[:16]
    study.StudyDate, study.StudyTime = _day_and_time(visit.started_at)
    study.TimezoneOffsetFromUTC = f"{visit.started_at:%z}"[:5]
    urgent = [gettext("RED FLAG: needs same-day assessment.")] if visit.red_flags else []
    kind = gettext("Otoscopy") if visit.stage is Stage.CONFIRMED else gettext("Otoscopy, unconfirmed")
    study.StudyDescription = _line(" ".join([*urgent, kind]))
    study.InstitutionName = _line(clinic_name)
    study.ReferringPhysicianName = study.AccessionNumber = study.Manufacturer = ""
    study.SoftwareVersions = f"Umbo {__version__}"
    return study


def _series(visit: Visit, ear: EarRecord, number: int) -> Dataset:
    region = Dataset()
    region.CodeValue, region.CodingSchemeDesignator, region.CodeMeaning = _SNOMED_EAR, "SCT", "Ear"
    series = Dataset()
    series.Modality = "ES"
    series.SeriesNumber = number
    series.SeriesDescription = _line(wording.ear_title(ear.side))
    series.Laterality = "L" if ear.side is Side.LEFT else "R"
    series.BodyPartExamined = "EAR"
    series.AnatomicRegionSequence = [region]
    series.OperatorsName = _person(visit.entries.examiner)
    diagnosis = gettext("Clinician's diagnosis: %(diagnosis)s.", diagnosis=wording.diagnosis(ear))
    said = [wording.red_flags(visit), wording.confirmation(visit), diagnosis]
    series.ImageComments = _cut(" ".join(filter(None, said)), _TEXT_BYTES)
    return series


def _pixels(jpeg: bytes) -> Dataset:
    """The stored JPEG as it is, so that nothing more is lost."""
    image = Dataset()
    image.ImageType = ["ORIGINAL", "PRIMARY"]
    image.PatientOrientation = ""
    image.AcquisitionContextSequence = []
    image.Columns, image.Rows = Image.open(BytesIO(jpeg)).size
    image.SamplesPerPixel, image.PhotometricInterpretation, image.PlanarConfiguration = 3, "YBR_FULL_422", 0
    image.BitsAllocated, image.BitsStored, image.HighBit, image.PixelRepresentation = 8, 8, 7, 0
    image.LossyImageCompression, image.LossyImageCompressionMethod = "01", "ISO_10918_1"
    image.add_new("PixelData", "OB", encapsulate([jpeg]))
    return image


def _values(attributes: Dataset) -> list[str]:
    return [f"{element.tag:08x}={element.value}" for element in attributes.iterall() if element.VR != "SQ"]


def _uid(visit: Visit, *parts: object) -> str:
    return f"2.25.{uuid5(UUID(visit.id), '/'.join(map(str, parts))).int}"


def _day_and_time(when: datetime) -> tuple[str, str]:
    return f"{when:%Y%m%d}", f"{when:%H%M%S}"


def _person(name: str) -> str:
    """The whole name as the family name, since which part that is cannot be guessed."""
    return name and _cut(_line(re.sub(r"[\^=]", " ", name)), _LINE_BYTES - 1) + "^"


def _line(text: str) -> str:
    """A backslash would start a second value."""
    return _cut(text.replace("\\", "/"), _LINE_BYTES)


def _cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")

"""The patient that a DICOM file names. It never chooses the patient, but a person must settle a disagreement."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from umbo.clinic.records.patient import Patient, Person, as_line
from umbo.clinic.records.search import fold
from umbo.clinic.records.visit import Visit
from umbo.io.media.formats import HEAD_BYTES, OtherFormat, format_of
from umbo.language import N_, format_date, gettext
from umbo.vocabulary import Side

_NOBODY = re.compile(r"anon|anonymous|anonymi[sz]ed|unknown|none")
_NAMES_ANOTHER = {
    Side.LEFT: N_("A DICOM file of the left ear names another patient: %(patient)s."),
    Side.RIGHT: N_("A DICOM file of the right ear names another patient: %(patient)s."),
}


@dataclass(frozen=True, slots=True)
class StatedPatient:
    names: tuple[str, ...] = ()
    """One name, in each script that the file has."""
    identifier: str = ""
    birth_date: date | None = None

    @property
    def words(self) -> str:
        number = self.identifier and gettext("number %(identifier)s", identifier=self.identifier)
        born = gettext("born %(date)s", date=format_date(self.birth_date)) if self.birth_date else ""
        return ", ".join(filter(None, [*self.names[:1], number, born]))

    def differs_from(self, patient: Person) -> bool:
        """In any detail that both have. A name may lack a part, and have its parts in another order."""
        own, stated = _parts(patient.name), [_parts(name) for name in self.names]
        is_other_name = own and stated and not any(own <= name or name <= own for name in stated)
        own_id = patient.id if isinstance(patient, Patient) else None  # which an export by Umbo may hold
        numbers = (fold(patient.identifier), own_id)
        is_other_number = patient.identifier and self.identifier and fold(self.identifier) not in numbers
        is_other_birth = patient.birth_date and self.birth_date and patient.birth_date != self.birth_date
        return bool(is_other_name or is_other_number or is_other_birth)


def patient_doubt(visit: Visit, new_patient: Person | None = None) -> str | None:
    """What to tell the examiner, if one of the visit's files names someone else."""
    if (patient := visit.patient or new_patient) is None:
        return None
    doubts = []
    for capture in visit.captures:
        stated = patient_in(capture.original) if capture.original and not capture.withdrawn else StatedPatient()
        if stated.differs_from(patient):
            doubts.append(gettext(_NAMES_ANOTHER[capture.side], patient=stated.words))
    return " ".join(dict.fromkeys(doubts)) or None


def patient_in(path: Path) -> StatedPatient:
    """Of a file that has been decoded."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        if format_of(file.read(HEAD_BYTES)) is OtherFormat.DICOM:
            from pydicom import dcmread

            file.seek(0)
            tags = dcmread(file, stop_before_pixels=True)
            name, number, born = (str(tags.get(tag) or "") for tag in ("PatientName", "PatientID", "PatientBirthDate"))
            return StatedPatient(tuple(filter(None, map(_known, name.split("=")))), _known(number), _day(born))
    return StatedPatient()


def _known(text: str) -> str:
    return "" if _NOBODY.fullmatch(fold(text)) else " ".join(as_line(text.replace("^", " ")).split())


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None


def _parts(name: str) -> set[str]:
    return set(filter(None, map(fold, re.split(r"[\s,-]+", name))))

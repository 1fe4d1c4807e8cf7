"""A visit as plain text, to paste into any record system."""

from umbo.clinic.export import wording
from umbo.clinic.records import EarRecord, Visit
from umbo.core.pipeline.reading import DISCLAIMER


def paste_note(visit: Visit) -> str:
    heading = {
        "Otoscopy": wording.moment(visit.started_at),
        "Patient": ", ".join([wording.patient_name(visit), *wording.patient_facts(visit)]),
        "Examined by": visit.entries.examiner,
    }
    paragraphs = [
        _labelled({"RED FLAG": wording.red_flags(visit)}),
        [*_labelled(heading), wording.standing(visit)],
        _labelled({"Symptoms": wording.symptoms(visit)}),
        *(_ear(ear, visit.age_months) for ear in visit.ears),
        _labelled({"Note": visit.entries.note.replace("\n", "\n  ")}),
        *(["\n  ".join(wording.amendment(made))] for made in visit.amendments),
        [DISCLAIMER],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _ear(ear: EarRecord, age_months: float | None) -> list[str]:
    if not ear.examined:
        return [wording.ear_title(ear).upper(), wording.NOT_EXAMINED]
    headline, *details = wording.suggestion(ear) or [""]
    said = {
        "Clinician's diagnosis": wording.diagnosis(ear),
        "Drum": wording.features(ear),
        "Tympanogram": wording.tympanogram(ear, age_months),
        wording.SUGGESTION: headline and " ".join([f"{headline}.", *details]),
    }
    return [wording.ear_title(ear).upper(), *_labelled(said)]


def _labelled(texts: dict[str, str]) -> list[str]:
    return [f"{label}: {text}" for label, text in texts.items() if text]

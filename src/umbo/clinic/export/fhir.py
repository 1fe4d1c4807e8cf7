"""A visit as a FHIR R4 bundle. Only a clinician's diagnosis is coded."""

import json
from base64 import b64encode
from collections.abc import Iterator
from typing import Any
from uuid import UUID, uuid5

from umbo.clinic.export import wording
from umbo.clinic.export.note import paste_note
from umbo.clinic.export.pictures import stored_jpeg
from umbo.clinic.records import EarRecord, Patient, Stage, Visit
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.language import gettext
from umbo.vocabulary import Condition, Side, diagnosis_title

Json = dict[str, Any]

_SNOMED = "http://snomed.info/sct"
_ICD_10 = "http://hl7.org/fhir/sid/icd-10"
_UCUM = "http://unitsofmeasure.org"
_HL7 = "http://terminology.hl7.org/CodeSystem"

# Checked against published lists. What has no exact code is exported as text.
_EAR_CODES = {Side.LEFT: "89644007", Side.RIGHT: "25577004"}
_TYMPANOMETRY_CODE = "91573000"

_SNOMED_CODES = {
    Condition.WAX: "18070006",
    Condition.ACUTE_OTITIS_MEDIA: "3110003",
    Condition.CHRONIC_OTITIS_MEDIA: "21186006",
    Condition.PERFORATION: "60442001",
    Condition.TYMPANOSCLEROSIS: "23606001",
    Condition.OTITIS_EXTERNA: "3135009",
    Condition.MYRINGITIS: "14852000",
    Condition.OTOMYCOSIS: "53316003",
    Condition.FOREIGN_BODY: "75441006",
}

# The WHO's edition. Myringitis has one code if acute and another if chronic, and otomycosis needs a pair.
_ICD_10_CODES = {
    Condition.WAX: "H61.2",
    Condition.ACUTE_OTITIS_MEDIA: "H66.9",
    Condition.EFFUSION: "H65.9",
    Condition.CHRONIC_OTITIS_MEDIA: "H66.9",
    Condition.PERFORATION: "H72.9",
    Condition.TYMPANOSCLEROSIS: "H74.0",
    Condition.TUBE: "Z96.2",
    Condition.OTITIS_EXTERNA: "H60.9",
    Condition.RETRACTION: "H73.8",
    Condition.ATTIC_RETRACTION: "H73.8",
    Condition.CHOLESTEATOMA: "H71",
    Condition.FOREIGN_BODY: "T16",
}


def fhir_json(visit: Visit) -> str:
    return json.dumps(fhir_bundle(visit), ensure_ascii=False, indent=2, allow_nan=False)


def fhir_bundle(visit: Visit) -> Json:
    """A collection: any red flag first, then the report, then all that the report refers to."""
    patient = wording.patient_of_saved(visit)
    bundle = _Bundle(visit, patient)
    results = [result for ear in visit.ears if ear.examined for result in _observations(bundle, ear)]
    if symptoms := wording.symptoms(visit):
        results.append(bundle.observe("symptoms", {"text": gettext("Symptoms")}, valueString=symptoms))
    pictures = [
        {"link": _picture(bundle, ear), "comment": wording.ear_title(ear.side)} for ear in visit.ears if ear.capture
    ]
    for ear in visit.ears:
        for condition in ear.findings.conditions:
            if condition != Condition.NORMAL:
                _condition(bundle, ear, condition)
    diagnoses = (f"{wording.labelled(wording.ear_title(ear.side), wording.diagnosis(ear))}." for ear in visit.ears)
    bundle.add(
        "DiagnosticReport",
        status=bundle.status,
        code={"text": gettext("Otoscopy")},
        **bundle.about,
        effectiveDateTime=bundle.when,
        performer=[bundle.examiner],
        resultsInterpreter=bundle.confirmer and [bundle.confirmer],
        result=results,
        media=pictures,
        conclusion=" ".join(filter(None, [wording.red_flags(visit), wording.confirmation(visit), *diagnoses])),
        presentedForm=[_attachment("text/plain; charset=utf-8", paste_note(visit).encode())],
    )
    if flags := wording.red_flags(visit):
        bundle.add("Flag", status="active", code={"text": flags}, **bundle.about, author=bundle.examiner)
    leading = ("Flag", "DiagnosticReport")
    entries = sorted(bundle.entries, key=lambda entry: [entry["resource"]["resourceType"] != kind for kind in leading])
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


class _Bundle:
    """Collects resources. Their ids follow from the visit's, so a second export names the same ones."""

    def __init__(self, visit: Visit, patient: Patient) -> None:
        self.visit = visit
        self.entries: list[Json] = []
        self.when = visit.started_at.isoformat(timespec="seconds")
        confirmed = visit.stage is Stage.CONFIRMED
        was_final = any(amendment.confirmed_by for amendment in visit.amendments)
        self.status = "preliminary" if not confirmed else "amended" if was_final else "final"
        subject = self.add(
            "Patient",
            resource_id=UUID(patient.id),
            identifier=patient.identifier and [{"value": patient.identifier}],
            name=patient.name and [{"text": patient.name}],
            gender=patient.sex,
            birthDate=patient.birth_date and patient.birth_date.isoformat(),
        )
        self.examiner = self.add("Practitioner", "examiner", name=[{"text": visit.entries.examiner}])
        self.confirmer = (
            self.add("Practitioner", "confirmer", name=[{"text": visit.confirmed_by}]) if confirmed else None
        )
        encounter = self.add(
            "Encounter",
            status="finished",
            **{"class": {"system": f"{_HL7}/v3-ActCode", "code": "AMB"}},
            subject=subject,
            participant=[{"individual": self.examiner}],
            period={"start": self.when},
        )
        self.about: Json = {"subject": subject, "encounter": encounter}

    def add(self, kind: str, key: str = "", /, **fields: Any) -> Json:
        """Returns a reference. FHIR allows no empty field."""
        resource_id = fields.pop("resource_id", None) or uuid5(UUID(self.visit.id), f"{kind}/{key}")
        resource = {"resourceType": kind, "id": str(resource_id)} | {name: v for name, v in fields.items() if v}
        self.entries.append({"fullUrl": resource_id.urn, "resource": resource})
        return {"reference": resource_id.urn}

    def observe(self, key: str, code: Json, **fields: Any) -> Json:
        usual = {"status": self.status, **self.about, "effectiveDateTime": self.when, "performer": [self.examiner]}
        return self.add("Observation", key, code=code, **(usual | fields))


def _observations(bundle: _Bundle, ear: EarRecord) -> Iterator[Json]:
    site = _site(ear)
    yield bundle.observe(
        f"{ear.side}/findings",
        {"text": gettext("Otoscopy, clinician's findings")},
        bodySite=site,
        valueString=wording.diagnosis(ear),
        component=[{"code": {"text": name}, "valueString": value} for name, value in ear.findings.features.items()],
    )
    if ear.tympanogram:
        yield bundle.observe(
            f"{ear.side}/tympanogram",
            _concept(gettext("Tympanometry"), {_SNOMED: _TYMPANOMETRY_CODE}),
            bodySite=site,
            valueString=wording.tympanogram(ear, bundle.visit.age_months),
            component=_measures(ear.tympanogram),
        )
    if ear.capture and (suggestion := wording.suggestion(ear)):
        names = [{"name": gettext("Umbo, model %(model)s", model=ear.capture.prediction.model), "type": "model-name"}]
        yield bundle.observe(
            f"{ear.side}/suggestion",
            {"text": gettext(wording.SUGGESTION)},
            status="preliminary",
            performer=None,
            device=bundle.add("Device", ear.side, deviceName=names),
            bodySite=site,
            valueString=wording.labelled(gettext(wording.SUGGESTION), suggestion[0]),
            note=[{"text": " ".join(suggestion[1:])}],
        )


def _measures(trace: Tympanogram) -> list[Json]:
    measures = {
        gettext("Peak pressure"): (trace.peak_pressure_dapa, "daPa"),
        gettext("Peak compliance, without the canal"): (trace.peak_compliance_ml, "mL"),
        gettext("Width"): (trace.width_dapa, "daPa"),
        gettext("Ear canal volume"): (trace.ecv_ml, "mL"),
        gettext("Probe tone"): (trace.probe_hz, "Hz"),
    }
    return [
        {"code": {"text": name}, "valueQuantity": {"value": value, "unit": unit, "system": _UCUM, "code": unit}}
        for name, (value, unit) in measures.items()
        if value is not None
    ]


def _condition(bundle: _Bundle, ear: EarRecord, condition: Condition) -> None:
    coded = {_SNOMED: _SNOMED_CODES.get(condition), _ICD_10: _ICD_10_CODES.get(condition)}
    bundle.add(
        "Condition",
        f"{ear.side}/{condition}",
        clinicalStatus=_term("condition-clinical", "active"),
        verificationStatus=_term("condition-ver-status", "confirmed" if bundle.confirmer else "unconfirmed"),
        category=[_term("condition-category", "encounter-diagnosis")],
        code=_concept(wording.sentence(diagnosis_title(condition)), coded),
        bodySite=[_site(ear)],
        **bundle.about,
        recordedDate=bundle.when,
        recorder=bundle.examiner,
        asserter=bundle.confirmer,
    )


def _picture(bundle: _Bundle, ear: EarRecord) -> Json:
    assert ear.capture
    return bundle.add(
        "Media",
        ear.side,
        status="completed",
        type=_term("media-type", "image"),
        **bundle.about,
        createdDateTime=ear.capture.made_at.isoformat(timespec="seconds"),
        bodySite=_site(ear),
        content=_attachment("image/jpeg", stored_jpeg(ear.capture.pictures[0])),
    )


def _site(ear: EarRecord) -> Json:
    return _concept(wording.ear_title(ear.side), {_SNOMED: _EAR_CODES[ear.side]})


def _concept(text: str, coded: dict[str, str | None]) -> Json:
    coding = [{"system": system, "code": code} for system, code in coded.items() if code]
    return {"coding": coding, "text": text} if coding else {"text": text}


def _term(system: str, code: str) -> Json:
    return {"coding": [{"system": f"{_HL7}/{system}", "code": code}]}


def _attachment(content_type: str, content: bytes) -> Json:
    return {"contentType": content_type, "data": b64encode(content).decode()}

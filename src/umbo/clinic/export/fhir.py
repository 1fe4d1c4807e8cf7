"""A visit as a FHIR R4 bundle. Only a clinician's diagnosis is coded."""

import json
from base64 import b64encode
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid5

from umbo.clinic.export import wording
from umbo.clinic.export.note import paste_note
from umbo.clinic.export.pictures import stored_jpeg
from umbo.clinic.records import EarRecord, Patient, Stage, Visit
from umbo.clinic.records.patient import now
from umbo.core.protocol import Hearing, Step
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.language import gettext, with_full_stop
from umbo.vocabulary import SAME_DAY, Condition, Side, diagnosis_title

Json = dict[str, Any]

_SNOMED = "http://snomed.info/sct"
_ICD_10 = "http://hl7.org/fhir/sid/icd-10"
_LOINC = "http://loinc.org"
_UCUM = "http://unitsofmeasure.org"
_HL7 = "http://terminology.hl7.org/CodeSystem"
_IN_ERROR = "entered-in-error"

# Checked against published lists. What has no exact code is exported as text.
_EAR_CODES = {Side.LEFT: "89644007", Side.RIGHT: "25577004"}
_TYMPANOMETRY_CODE = "91573000"

_THRESHOLD_CODES = {
    Side.LEFT: {500: "89024-4", 1000: "89016-0", 2000: "89018-6", 4000: "89022-8"},
    Side.RIGHT: {500: "89025-1", 1000: "89017-8", 2000: "89019-4", 4000: "89023-6"},
}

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


def fhir_json(visit: Visit, identifier_system: str = "") -> str:
    return json.dumps(fhir_bundle(visit, identifier_system), ensure_ascii=False, indent=2, allow_nan=False)


def fhir_bundle(visit: Visit, identifier_system: str = "") -> Json:
    """A collection: any red flag first, then the report, all that it refers to, and what was taken back."""
    patient = wording.patient_of_saved(visit)
    bundle = _Bundle(visit, patient, identifier_system)
    results = [result for ear in visit.ears if ear.examined for result in _observations(bundle, ear)]
    if symptoms := wording.symptoms(visit):
        results.append(bundle.observe("symptoms", valueString=symptoms))
    pictures = [
        {"link": _picture(bundle, ear), "comment": wording.ear_title(ear.side)} for ear in visit.ears if ear.capture
    ]
    for ear in visit.ears:
        for condition in ear.findings.conditions:
            _condition(bundle, ear, condition)
    diagnoses = (f"{wording.labelled(wording.ear_title(ear.side), wording.diagnosis(ear))}." for ear in visit.ears)
    steps = [
        wording.labelled(gettext("Next step"), with_full_stop(wording.step_line(visit, step))) for step in visit.steps
    ]
    if visit.plan:
        _care_plan(bundle)
    bundle.add(
        "DiagnosticReport",
        status=bundle.status,
        code={"text": gettext("Otoscopy")},
        **bundle.about,
        effectiveDateTime=bundle.when,
        issued=bundle.changed,
        performer=[bundle.examiner],
        resultsInterpreter=bundle.confirmer and [bundle.confirmer],
        result=results,
        media=pictures,
        conclusion=" ".join(filter(None, [wording.red_flags(visit), wording.confirmation(visit), *diagnoses, *steps])),
        presentedForm=[_attachment("text/plain; charset=utf-8", paste_note(visit).encode())],
    )
    if flags := wording.red_flags(visit):
        bundle.add("Flag", status="active", code={"text": flags}, **bundle.about, author=bundle.examiner)
    leading = ("Flag", "DiagnosticReport")
    bundle.entries.sort(key=lambda entry: [entry["resource"]["resourceType"] != kind for kind in leading])
    _retractions(bundle)
    made = now().isoformat(timespec="seconds")
    return {"resourceType": "Bundle", "type": "collection", "timestamp": made, "entry": bundle.entries}


class _Bundle:
    """Collects resources. Their ids follow from the visit's, so a second export names the same ones."""

    def __init__(self, visit: Visit, patient: Patient, identifier_system: str) -> None:
        self.visit = visit
        self.entries: list[Json] = []
        self.when = visit.started_at.isoformat(timespec="seconds")
        changes = [visit.saved_at, visit.confirmed_at, *(amendment.made_at for amendment in visit.amendments)]
        self.changed = max(filter(None, changes)).isoformat(timespec="milliseconds")
        confirmed = visit.stage is Stage.CONFIRMED
        was_final = any(amendment.confirmed_by for amendment in visit.amendments)
        self.status = "preliminary" if not confirmed else "amended" if was_final else "final"
        number = _filled(type=_term("v2-0203", "MR"), system=identifier_system, value=patient.identifier)
        subject = self.add(
            "Patient",
            resource_id=UUID(patient.id),
            meta={"versionId": str(patient.version)},
            identifier=patient.identifier and [number],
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
        """Returns a reference."""
        resource_id = fields.pop("resource_id", None) or uuid5(UUID(self.visit.id), f"{kind}/{key}")
        meta = {"versionId": str(self.visit.version), "lastUpdated": self.changed}
        resource = {"resourceType": kind, "id": str(resource_id), "meta": meta} | _filled(**fields)
        self.entries.append({"fullUrl": resource_id.urn, "resource": resource})
        return {"reference": resource_id.urn}

    def observe(self, key: str, **fields: Any) -> Json:
        usual = {"status": self.status, **self.about, "effectiveDateTime": self.when, "performer": [self.examiner]}
        return self.add("Observation", key, code=_observed(key.rpartition("/")[2]), **(usual | fields))


def _observations(bundle: _Bundle, ear: EarRecord) -> Iterator[Json]:
    site = _site(ear)
    yield bundle.observe(
        f"{ear.side}/findings",
        bodySite=site,
        valueString=wording.diagnosis(ear),
        component=[{"code": {"text": name}, "valueString": value} for name, value in ear.findings.features.items()],
    )
    if ear.tympanogram:
        yield bundle.observe(
            f"{ear.side}/tympanogram",
            bodySite=site,
            valueString=wording.tympanogram(ear, bundle.visit.age_months),
            component=_measures(ear.tympanogram),
        )
    if ear.hearing:
        yield bundle.observe(
            f"{ear.side}/hearing",
            bodySite=site,
            valueString=wording.hearing(ear),
            component=_thresholds(ear.hearing, ear.side),
        )
    if ear.capture and (suggestion := wording.suggestion(ear)):
        names = [{"name": gettext("Umbo, model %(model)s", model=ear.capture.prediction.model), "type": "model-name"}]
        yield bundle.observe(
            f"{ear.side}/suggestion",
            status="preliminary",
            performer=None,
            device=bundle.add("Device", ear.side, deviceName=names),
            bodySite=site,
            valueString=wording.labelled(gettext(wording.SUGGESTION), suggestion[0]),
            note=[{"text": " ".join(suggestion[1:])}],
        )


def _retractions(bundle: _Bundle) -> None:
    """Under the ids that they had, or else a system that was told of them would keep them."""
    retracted = bundle.visit.retracted
    if "red_flags" in retracted:
        bundle.add("Flag", status=_IN_ERROR, code={"text": gettext(SAME_DAY)}, **bundle.about)
    if "symptoms" in retracted:
        bundle.observe("symptoms", status=_IN_ERROR)
    for ear in bundle.visit.ears:
        for part in ("findings", "tympanogram", "hearing", "suggestion"):
            if f"{ear.side}/{'picture' if part == 'suggestion' else part}" in retracted:
                bundle.observe(f"{ear.side}/{part}", status=_IN_ERROR, performer=None, bodySite=_site(ear))
        if f"{ear.side}/picture" in retracted:
            bundle.add(
                "Media", ear.side, status=_IN_ERROR, **bundle.about, content={"title": wording.ear_title(ear.side)}
            )
        for condition in Condition:
            if f"{ear.side}/{condition}" in retracted:
                _condition(bundle, ear, condition)


def _observed(part: str) -> Json:
    return {
        "symptoms": {"text": gettext("Symptoms")},
        "findings": {"text": gettext("Otoscopy, clinician's findings")},
        "tympanogram": _concept(gettext("Tympanometry"), {_SNOMED: _TYMPANOMETRY_CODE}),
        "hearing": {"text": gettext("Hearing")},
        "suggestion": {"text": gettext(wording.SUGGESTION)},
    }[part]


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


def _thresholds(hearing: Hearing, side: Side) -> list[Json]:
    return [
        {
            "code": _concept(gettext("%(hz)d Hz", hz=hz), {_LOINC: _THRESHOLD_CODES[side].get(hz)}),
            "valueQuantity": {"value": db, "unit": "dB HL", "system": _UCUM, "code": "dB"},
        }
        for hz, db in sorted(hearing.thresholds_db.items())
    ]


def _care_plan(bundle: _Bundle) -> None:
    """One for the visit, so that a later export replaces all its steps. No reason is coded as a diagnosis."""
    visit = bundle.visit
    is_settled = bundle.confirmer and not any(step.provisional for step in visit.steps)
    bundle.add(
        "CarePlan",
        status="active",
        intent="plan" if is_settled else "proposal",
        title=gettext("Next step"),
        description=wording.protocol_used(visit),
        **bundle.about,
        created=bundle.when,
        activity=[{"detail": _activity(visit, step)} for step in visit.steps],
        note=[{"text": line} for line in wording.overrule_lines(visit)],
    )


def _activity(visit: Visit, step: Step) -> Json:
    first_day, due_on = visit.started_at.date() + timedelta(step.after_days or 0), visit.due_on(step)
    return _filled(
        code={"text": step.heading},
        status="unknown",
        scheduledPeriod=due_on and {"start": first_day.isoformat(), "end": due_on.isoformat()},
        description=f"{wording.step_reason(step)} {wording.step_basis(visit, step)}",
    )


def _condition(bundle: _Bundle, ear: EarRecord, condition: Condition) -> None:
    if condition == Condition.NORMAL:
        return
    stands = condition in ear.findings.conditions
    verification = _IN_ERROR if not stands else "confirmed" if bundle.confirmer else "unconfirmed"
    coded = {_SNOMED: _SNOMED_CODES.get(condition), _ICD_10: _ICD_10_CODES.get(condition)}
    bundle.add(
        "Condition",
        f"{ear.side}/{condition}",
        clinicalStatus=stands and _term("condition-clinical", "active"),
        verificationStatus=_term("condition-ver-status", verification),
        category=[_term("condition-category", "encounter-diagnosis")],
        code=_concept(wording.sentence(diagnosis_title(condition)), coded),
        bodySite=[_site(ear)],
        **bundle.about,
        recordedDate=bundle.when,
        recorder=bundle.examiner,
        asserter=stands and bundle.confirmer,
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


def _filled(**fields: Any) -> Json:
    """FHIR allows no empty field."""
    return {name: value for name, value in fields.items() if value}


def _site(ear: EarRecord) -> Json:
    return _concept(wording.ear_title(ear.side), {_SNOMED: _EAR_CODES[ear.side]})


def _concept(text: str, coded: dict[str, str | None]) -> Json:
    coding = [{"system": system, "code": code} for system, code in coded.items() if code]
    return {"coding": coding, "text": text} if coding else {"text": text}


def _term(system: str, code: str) -> Json:
    return {"coding": [{"system": f"{_HL7}/{system}", "code": code}]}


def _attachment(content_type: str, content: bytes) -> Json:
    return {"contentType": content_type, "data": b64encode(content).decode()}

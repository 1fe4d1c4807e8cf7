"""What a reviewer is told of a visit. Only the fields named here leave the records."""

import re
from hashlib import sha256
from math import ceil

from sqlalchemy import Connection, select

from umbo.clinic.exchange import case
from umbo.clinic.exchange.case import Case, CaseEar, CaseStep, EarlierVisit, Suggested, Trace
from umbo.clinic.records import EarRecord, Patient, Person, Visit, rows
from umbo.clinic.records.patient import as_line
from umbo.clinic.records.reviews import LONGEST_COMMENT, Review
from umbo.clinic.records.schema import amendments, patients
from umbo.clinic.records.search import fold
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ, Tympanogram
from umbo.vocabulary import Side

_LEFT_OUT = "…"
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027«»¡¿।]+")  # \w would split a Hindi name at its vowels
_DATE = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{1,4}")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")


def basis_of(visit: Visit) -> str:
    """It changes with all that people enter or capture, but not with a step that Umbo works out again."""
    entries = visit.entries.model_dump_json(exclude={"research_consent"}, exclude_defaults=True)
    captures = [f"{capture.id} {capture.side}" for capture in visit.captures if not capture.withdrawn]
    return sha256(repr((entries, captures, visit.age_months, visit.confirmed_by)).encode()).hexdigest()


def case_of(connection: Connection, visit: Visit, review: Review) -> Case:
    """At revision 1, so that two descriptions of one state are equal."""
    request, entries, patient = review.request, visit.entries, visit.patient
    assert patient
    if request.with_name:
        personal = patient.model_dump(include={"name", "identifier", "birth_date"})
        personal |= {"age_months": visit.age_months, "question": request.question, "note": entries.note}
    else:
        question = without_patient(connection, request.question, patient)[:LONGEST_COMMENT]
        note = without_patient(connection, request.note, patient)
        personal = {"age_months": _rough_age(visit.age_months), "question": question, "note": note}
    return Case(
        id=review.id,
        revision=1,
        basis=basis_of(visit),
        examined_at=visit.started_at,
        examiner=entries.examiner,
        confirmed_by=visit.confirmed_by or "",
        sex=patient.sex,
        red_flags=visit.red_flags,
        symptoms=entries.symptoms,
        symptom_days=entries.symptom_days and min(entries.symptom_days, 100_000),
        answers=entries.answers,
        ears=(_ear(visit.ear(Side.RIGHT)), _ear(visit.ear(Side.LEFT))),
        steps=tuple(CaseStep(action=one.action, within_days=one.within_days) for one in visit.steps[: case.MOST_STEPS]),
        earlier=tuple(
            EarlierVisit(examined_at=one.started_at, right=one.entries.right.findings, left=one.entries.left.findings)
            for one in rows.load_earlier(connection, visit)[: case.MOST_EARLIER_VISITS]
        ),
        **personal | ({} if request.with_note else {"note": ""}),
    )


def without_patient(connection: Connection, text: str, patient: Patient) -> str:
    """Without any name, number or birth year that the record has had, or any date in digits."""
    if not text:
        return text
    records = select(patients).where((patients.c.id == patient.id) | (patients.c.merged_into == patient.id))
    details = [dict(row) for row in connection.execute(records).mappings()]
    corrected = select(amendments.c.earlier).where(amendments.c.patient_id.in_([row["id"] for row in details]))
    words: set[str] = set()
    text = _DATE.sub(_LEFT_OUT, text)
    for person in map(Person.model_validate, [*details, *connection.scalars(corrected)]):
        if number := re.findall(r"\w", person.identifier):
            text = re.sub(r"(?<!\d)" + r"[\W_]?".join(number) + r"(?!\d)", _LEFT_OUT, text, flags=re.IGNORECASE)
        if born := person.birth_date:  # with its day and month, in either order
            day = rf"\b0?{born.day}[^\W\d]{{0,2}}"
            text = re.sub(rf"(?:(?:{day}\s\D{{1,20}}|\w+\.? {day},? )|\b){born.year}\b", _LEFT_OUT, text)
        for part in _WORD.findall(person.name):
            words.add(fold(part))
            text = text.replace(part, _LEFT_OUT) if _UNSPACED.search(part) else text
    return _WORD.sub(lambda word: _LEFT_OUT if len(word[0]) > 1 and fold(word[0]) in words else word[0], text)


def _rough_age(months: float | None) -> float | None:
    """Whole months, and whole years from two. An exact age would give the birth date away."""
    return months and (months // 1 if months < 24 else months // 12 * 12)


def _ear(ear: EarRecord) -> CaseEar:
    return CaseEar(
        side=ear.side,
        capture=ear.capture and ear.capture.id,
        findings=ear.findings,
        trace=_trace(ear.tympanogram) if ear.tympanogram else None,
        hearing=ear.hearing,
        reading=_suggested(ear),
    )


def _suggested(ear: EarRecord) -> Suggested | None:
    if ear.capture is None:
        return None
    reading = ear.capture.reading
    read = [*reading.suggestion.conditions, *(capture.reading.diagnosis for capture in ear.captures)]
    return Suggested(
        status=reading.status,
        diagnosis=reading.diagnosis,
        abnormal=reading.abnormal,
        probabilities={
            name: round(share, 4) for name, share in list(reading.leading_probabilities.items())[: case.MOST_CONDITIONS]
        },
        also=tuple(name for name in dict.fromkeys(read) if name and name != reading.diagnosis)[: case.MOST_CONDITIONS],
    )


def _trace(trace: Tympanogram) -> Trace:
    points = list(zip(trace.curve.pressure_dapa, trace.curve.admittance_ml, strict=True)) if trace.curve else []
    thinned = points[:: ceil(len(points) / case.MOST_CURVE_POINTS) or 1]
    return Trace(
        **trace.model_dump(include=set(Trace.model_fields) - {"source"}),
        source="" if trace.probe_hz == STANDARD_PROBE_HZ or trace.curve else as_line(trace.source),
        points=tuple((round(pressure, 1), round(admittance, 3)) for pressure, admittance in thinned),
    )

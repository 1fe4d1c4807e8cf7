"""What every export says about a visit, so that they all say the same."""

from datetime import datetime

from umbo.clinic.records import Amendment, EarRecord, Findings, Patient, RecordError, Stage, Visit
from umbo.clinic.records.entries import trace_in_words
from umbo.core.tympanometry.age import age_in_words
from umbo.core.tympanometry.meaning import interpret
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ
from umbo.vocabulary import SAME_DAY, Condition, Sex, percent, title_of

SUGGESTION = "Model's suggestion, not a diagnosis"
NOT_EXAMINED = "Not examined"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def moment(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M}"


def ear_title(ear: EarRecord) -> str:
    return f"{ear.side.title()} ear"


def red_flags(visit: Visit) -> str:
    """Empty when there is none."""
    flags = "; ".join(flag.words for flag in visit.red_flags)
    return flags and f"{SAME_DAY}: {flags}."


def standing(visit: Visit) -> str:
    if visit.confirmed_at:
        return f"Confirmed by {visit.confirmed_by} on {moment(visit.confirmed_at)}."
    if visit.stage is Stage.DRAFT:
        return "DRAFT: not saved, and not confirmed by a clinician."
    return "UNCONFIRMED: no clinician has confirmed these findings yet."


def patient_facts(visit: Visit) -> list[str]:
    """Such as ["identifier A-12", "born 2021-03-04, age 5 years, female"], as far as they are known."""
    identifier, born, sex = (getattr(visit.patient, name, None) for name in ("identifier", "birth_date", "sex"))
    age = None if visit.age_months is None else f"age {age_in_words(visit.age_months)}"
    details = filter(None, [born and f"born {born}", age, "other sex" if sex is Sex.OTHER else sex])
    return list(filter(None, [identifier and f"identifier {identifier}", ", ".join(details)]))


def patient_name(visit: Visit) -> str:
    return visit.patient.label if visit.patient else "No patient named"


def symptoms(visit: Visit) -> str:
    return ", ".join(symptom.words for symptom in visit.entries.symptoms)


def diagnosis(ear: EarRecord) -> str:
    return sentence(ear.findings.diagnosis) or ("No diagnosis recorded" if ear.examined else NOT_EXAMINED)


def features(ear: EarRecord, space: str = " ") -> str:
    return "; ".join(f"{name}: {value}".replace(" ", space) for name, value in ear.findings.features.items())


def tympanogram(ear: EarRecord, age_months: float | None) -> str:
    if ear.tympanogram is None:
        return ""
    meaning = interpret(ear.tympanogram, age_months)
    if meaning.probe_hz != STANDARD_PROBE_HZ:
        return f"{sentence(trace_in_words(ear.tympanogram))}. {meaning.reason}"
    return f"{meaning.summary} ({meaning.probe_hz} Hz, {meaning.cutoffs.name} cut-offs). {meaning.reason}"


def suggestion(ear: EarRecord) -> list[str]:
    """The reading's headline, then its details. Empty when there is none, or it is still hidden."""
    if ear.capture is None or ear.reading_hidden:
        return []
    reading = ear.capture.reading
    shares = ", ".join(f"{title_of(name)} {percent(share)}" for name, share in reading.leading_probabilities.items())
    details = [
        reading.reason,
        shares and f"From the picture alone: {shares}.",
        *(f"{heading}: {line}." for heading, line in reading.finding_lines.items()),
        ear.other_readings,
        reading.not_assessed,
        f"Model {reading.model}.",
    ]
    return [reading.headline, *filter(None, details)]


def amendment(made: Amendment) -> list[str]:
    """A heading, then each change."""
    changes = [f"{c.what}: was {_quoted(c.before)}, now {_quoted(c.after)}" for c in made.changes]
    return [f"Amended on {moment(made.made_at)} by {made.by}" + (made.reason and f": {made.reason}"), *changes]


def _quoted(value: str) -> str:
    return f'"{" ".join(value.split())}"' if value else "not recorded"


def patient_of_saved(visit: Visit) -> Patient:
    if visit.stage is Stage.DRAFT or visit.patient is None:
        raise RecordError("A draft cannot be sent to another system. Save the visit first.")
    return visit.patient


_MEANINGS = {
    Condition.NORMAL: "The eardrum looked healthy. Looking at it does not test hearing.",
    Condition.WAX: (
        "Earwax is in the way. Wax is natural, but a plug can dull hearing, and an eardrum behind it cannot be checked."
    ),
    Condition.ACUTE_OTITIS_MEDIA: (
        "The space behind the eardrum is infected, which makes the eardrum bulge. This often hurts and can cause fever."
    ),
    Condition.EFFUSION: (
        "There is fluid behind the eardrum, with no sign of a fresh infection. It can muffle hearing while it lasts."
    ),
    Condition.CHRONIC_OTITIS_MEDIA: (
        "The space behind the eardrum has been inflamed for a long time, often with a hole in the eardrum or a runny "
        "ear. It can affect hearing."
    ),
    Condition.PERFORATION: "There is a hole in the eardrum. It can affect hearing and let water and germs in.",
    Condition.TYMPANOSCLEROSIS: (
        "The eardrum has white patches of scarring, usually from past infections or tubes. They seldom affect hearing."
    ),
    Condition.TUBE: "A small tube (grommet) sits in the eardrum. It is there to let air into the space behind it.",
    Condition.OTITIS_EXTERNA: "The skin of the ear canal is inflamed. It can itch, hurt and run.",
    Condition.RETRACTION: "The eardrum is drawn inward, usually because too little air reaches the space behind it.",
    Condition.ATTIC_RETRACTION: "The top of the eardrum is drawn inward into a pocket, where skin can collect.",
    Condition.CHOLESTEATOMA: (
        "Skin is growing into the space behind the eardrum. It is not cancer, but it can damage the ear and does not "
        "go away by itself."
    ),
    Condition.MYRINGITIS: "The surface of the eardrum is inflamed, which can be painful.",
    Condition.OTOMYCOSIS: "The ear canal has a fungal infection. It can itch and feel blocked.",
    Condition.FOREIGN_BODY: "Something is lodged in the ear canal. Poking at it can push it further in.",
}
_NOT_SEEN = "The eardrum could not be seen, so this visit does not show whether it is healthy."

URGENT = "Because of the warning sign at the top of this report, a doctor needs to see you or your child today."
PROVISIONAL = "A clinician has yet to confirm this, so it may change."
CLOSING = "Ask your clinician what to do next, and seek help if things get worse."


def explanation(findings: Findings) -> str:
    """Empty until the ear is answered."""
    return " ".join([*(_MEANINGS[c] for c in findings.conditions), *[_NOT_SEEN] * findings.drum_not_seen])

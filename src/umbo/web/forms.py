"""What the room sends with every change, to and from what a record keeps."""

import re
from typing import Literal, Self, TypedDict

from pydantic import BaseModel

from umbo.clinic.records import Entries, Findings, Person
from umbo.core.tympanometry.age import months_of
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ, Tympanogram
from umbo.errors import UmboError
from umbo.language import N_, gettext
from umbo.vocabulary import Condition, RedFlag, Side, Symptom

COMMON_CONDITIONS = (
    Condition.NORMAL,
    Condition.WAX,
    Condition.ACUTE_OTITIS_MEDIA,
    Condition.EFFUSION,
    Condition.PERFORATION,
    Condition.OTITIS_EXTERNA,
)
OTHER_CONDITIONS = tuple(condition for condition in Condition if condition not in COMMON_CONDITIONS)
AGE_UNITS = {"weeks": N_("weeks"), "months": N_("months"), "years": N_("years")}

_MOST_WEEKS = 105
_TRACE_PARTS = {"type": "{}", "pressure": "peak {} daPa", "compliance": "compliance {}", "ecv": "ECV {}"}
_AS_SENT = ("patient_id", "examiner", "symptoms", "red_flags", "note", "research_consent")


class AgeForm(BaseModel):
    count: str = ""
    unit: Literal["weeks", "months", "years"] | None = None

    @classmethod
    def of(cls, months: float | None) -> Self:
        """In the largest unit that gives a whole number."""
        if months is None:
            return cls()
        if months and months % 12 == 0:
            return cls(count=f"{months / 12:g}", unit="years")
        weeks = round(months / months_of("1 week"))
        if months % 1 and weeks < _MOST_WEEKS and months_of(f"{weeks} weeks") == months:
            return cls(count=str(weeks), unit="weeks")
        return cls(count=f"{months:g}", unit="months")

    def months(self) -> float | None:
        if not self.count.strip():
            return None
        if re.search(r"[^\W\d]", self.count):  # typed with its unit
            return months_of(self.count)
        if self.unit is None:
            raise UmboError(gettext("Choose weeks, months or years."))
        return months_of(f"{self.count} {self.unit}")


class TraceForm(BaseModel):
    type: str | None = None
    ecv: str = ""
    pressure: str = ""
    compliance: str = ""
    high_tone: bool = False

    @classmethod
    def of(cls, trace: Tympanogram | None) -> Self:
        """The form as it was filled in. A curve leaves it empty."""
        if trace is None or trace.curve:
            return cls()
        if trace.probe_hz == STANDARD_PROBE_HZ:
            numbers = {
                "pressure": trace.peak_pressure_dapa,
                "compliance": trace.peak_compliance_ml,
                "ecv": trace.ecv_ml,
            }
            return cls.model_validate({"type": trace.type} | {n: f"{v:g}" for n, v in numbers.items() if v is not None})
        typed = {  # only its text is kept
            name: found[1]
            for part in trace.source.split(", ")
            for name, form in _TRACE_PARTS.items()
            if (found := re.fullmatch(form.format(r"(\w+)" if name == "type" else "(.+)"), part))
        }
        return cls.model_validate(typed | {"high_tone": True})

    def tympanogram(self) -> Tympanogram | None:
        parts = [
            form.format(text) for name, form in _TRACE_PARTS.items() if (text := (getattr(self, name) or "").strip())
        ]
        return parse_entry(", ".join(parts + ["1000 Hz"] * self.high_tone)) if parts else None


class Authorship(TypedDict):
    version: int
    by: str
    reason: str


class Change(BaseModel):
    """The visit as the page last saw it. It has no id until its first change."""

    visit: str = ""
    version: int = 0
    by: str = ""
    reason: str = ""

    @property
    def authorship(self) -> Authorship:
        return {"version": self.version, "by": self.by, "reason": self.reason}


class EarForms(BaseModel):
    findings: Findings | None = None
    tympanogram: TraceForm | None = None
    chosen_capture: str | None = None

    def changes(self) -> dict[str, object]:
        changes = {name: getattr(self, name) for name in self.model_fields_set}
        return changes | {"tympanogram": self.tympanogram.tympanogram()} if self.tympanogram else changes


class Forms(Change):
    right: EarForms = EarForms()
    left: EarForms = EarForms()
    age: AgeForm | None = None
    new_patient: Person | None = None
    patient_id: str | None = None
    examiner: str = ""
    symptoms: tuple[Symptom, ...] = ()
    red_flags: tuple[RedFlag, ...] = ()
    note: str = ""
    research_consent: bool = False

    def entered_in(self, entries: Entries) -> Entries:
        changes = {name: getattr(self, name) for name in _AS_SENT if name in self.model_fields_set}
        if self.age:
            changes["age_months"] = self.age.months()
        entries = entries.changed(**changes)
        return entries.with_ear(Side.RIGHT, **self.right.changes()).with_ear(Side.LEFT, **self.left.changes())

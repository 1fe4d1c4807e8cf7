"""What the room sends with every change, as a visit's entries, and what it gets back."""

from typing import TypedDict

from pydantic import BaseModel

from umbo.clinic.records import Entries, Findings, Person, Visit
from umbo.vocabulary import RedFlag, Side, Symptom
from umbo.web.forms import AgeForm, TraceForm
from umbo.web.rendering import render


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


class Changed(BaseModel):
    visit: str
    version: int
    html: str
    """The room anew, of which the page takes the parts that differ."""
    follows: bool = True
    """False when the page has missed a change, and must be loaded again."""
    notice: str | None = None

    @classmethod
    def to(cls, visit: Visit, *, follows: bool = True, notice: str | None = None) -> "Changed":
        html = render("room/room.html", visit=visit)
        return cls(visit=visit.id, version=visit.version, html=html, follows=follows, notice=notice)


_AS_SENT = ("patient_id", "examiner", "symptoms", "red_flags", "note", "research_consent")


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

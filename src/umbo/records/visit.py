"""An examination of two ears, from its first capture to its last amendment."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from umbo.model.card import Value
from umbo.records.capture import Capture
from umbo.records.entries import Entries, Findings
from umbo.records.patient import Patient
from umbo.records.signs import RedFlag, Symptom
from umbo.tympanometry.tympanogram import Tympanogram
from umbo.vocabulary import Side

_YOUNG_INFANT_MONTHS = 3


class Stage(StrEnum):
    DRAFT = "draft"
    UNCONFIRMED = "unconfirmed"
    CONFIRMED = "confirmed"


class Change(Value):
    """In words, such as "Left ear, diagnosis" from "normal" to "wax". Empty is "not recorded"."""

    what: str
    before: str
    after: str


class Amendment(Value):
    made_at: datetime
    by: str
    reason: str
    changes: tuple[Change, ...]


@dataclass(frozen=True, slots=True)
class EarRecord:
    """One ear at one visit."""

    visit_id: str
    examined_at: datetime
    stage: Stage
    side: Side
    findings: Findings
    tympanogram: Tympanogram | None
    captures: tuple[Capture, ...]
    """Oldest first, without those withdrawn."""
    capture: Capture | None
    """The one that stands for the ear."""
    reading_hidden: bool
    """The clinic hides readings and this ear is not answered yet, so no page or export may show them."""
    blind: bool
    """The diagnosis was made before any reading of this ear could be seen, and has not changed since."""

    @property
    def examined(self) -> bool:
        return bool(self.captures or self.tympanogram or self.findings != Findings())

    @property
    def other_readings(self) -> str:
        """In a sentence, so that the chosen picture does not hide what another one showed. Empty when they agree."""
        if self.capture is None or self.reading_hidden:
            return ""
        others = dict.fromkeys(capture.gist for capture in self.captures if capture.shows_ear)
        others.pop(self.capture.gist, None)
        return f"Other captures of this ear read: {'; '.join(others)}." if others else ""


class Visit(Value):
    id: str
    version: int
    """Every change names the version that it starts from, and raises it."""
    started_at: datetime
    saved_at: datetime | None = None
    confirmed_by: str | None = None
    confirmed_at: datetime | None = None
    patient: Patient | None = None
    entries: Entries = Entries()
    captures: tuple[Capture, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    hides_reading: bool = False
    """The clinic's setting when the visit began."""
    shown_sides: frozenset[Side] = frozenset()
    """Ears of which a reading could be seen at some time. The store keeps this and `blind_sides`."""
    blind_sides: frozenset[Side] = frozenset()

    @property
    def stage(self) -> Stage:
        return Stage.CONFIRMED if self.confirmed_by else Stage.UNCONFIRMED if self.saved_at else Stage.DRAFT

    @property
    def age_months(self) -> float | None:
        """On the day of the visit: from the birth date where there is one, or else as typed."""
        return _age_months(self)

    @property
    def red_flags(self) -> tuple[RedFlag, ...]:
        """Those ticked, and the one that follows from a fever and the age."""
        return _red_flags(self)

    @property
    def ears(self) -> tuple[EarRecord, EarRecord]:
        """Right, then left, as when facing the patient."""
        return self.ear(Side.RIGHT), self.ear(Side.LEFT)

    def ear(self, side: Side) -> EarRecord:
        entered = self.entries.ear(side)
        captures = tuple(capture for capture in self.captures if capture.side == side and not capture.withdrawn)
        return EarRecord(
            visit_id=self.id,
            examined_at=self.started_at,
            stage=self.stage,
            side=Side(side),
            findings=entered.findings,
            tympanogram=entered.tympanogram,
            captures=captures,
            capture=max(reversed(captures), key=lambda c: (c.id == entered.chosen_capture, c.shows_ear), default=None),
            reading_hidden=self.hides_reading and not entered.findings.answered and side not in self.shown_sides,
            blind=side in self.blind_sides,
        )


@dataclass(frozen=True, slots=True)
class VisitSummary:
    """A line in a list of visits."""

    id: str
    version: int
    started_at: datetime
    stage: Stage
    confirmed_by: str | None
    patient: Patient | None
    entries: Entries
    captures: int

    @property
    def red_flags(self) -> tuple[RedFlag, ...]:
        return _red_flags(self)


def _age_months(visit: Visit | VisitSummary) -> float | None:
    known = visit.patient.months_old(visit.started_at.date()) if visit.patient else None
    return visit.entries.age_months if known is None else known


def _red_flags(visit: Visit | VisitSummary) -> tuple[RedFlag, ...]:
    ticked, months = visit.entries.red_flags, _age_months(visit)
    is_feverish_infant = (
        Symptom.FEVER in visit.entries.symptoms and months is not None and months < _YOUNG_INFANT_MONTHS
    )
    return tuple(dict.fromkeys([*ticked, RedFlag.INFANT_FEVER])) if is_feverish_infant else ticked

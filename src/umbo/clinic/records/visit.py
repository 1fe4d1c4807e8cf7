"""An examination of two ears, from its first capture to its last amendment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from umbo.clinic.records.entries import Entries, Findings
from umbo.clinic.records.overrule import replaced_steps, standing
from umbo.clinic.records.patient import Id, Patient
from umbo.clinic.records.reviews import Opinion, Reply, Review
from umbo.core.pipeline.excerpt import Excerpt
from umbo.core.pipeline.prediction import Prediction
from umbo.core.pipeline.reading import Reading, reworded
from umbo.core.pipeline.segments import Selection
from umbo.core.protocol import Facts, Hearing, Plan, Step
from umbo.core.protocol.steps import merged
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.io.media import Frame
from umbo.language import gettext
from umbo.values import Value
from umbo.vocabulary import Condition, RedFlag, Side, title_of


@dataclass(frozen=True, slots=True, kw_only=True)
class NewCapture:
    id: str
    """Chosen by the sender, such as a UUID: 8 to 64 letters, digits, "-" or "_". A retry uses the same one."""
    side: Side
    prediction: Prediction
    frames: Sequence[Frame]
    """At least one. The first is the one that the outline belongs to: see `best_frames`."""
    original: Path | bytes | None = None
    """The uploaded or recorded file, which is copied byte for byte. It can also be attached later."""
    original_name: str = ""
    made_at: datetime | None = None
    """By default, now."""
    cut_from: str | None = None
    excerpt: Excerpt | None = None


class Capture(Value):
    id: str
    side: Side
    made_at: datetime
    pictures: tuple[Path, ...]
    """Upright JPEG files without metadata, best first."""
    original: Path | None
    original_name: str
    edit: str
    """How the frames were taken from the original, if not whole, such as "frame at 3.2 s, chosen by hand"."""
    prediction: Prediction
    reading: Reading
    """As it was shown. It is decided again only when the side, the age or the tympanogram changes."""
    withdrawn: bool = False
    """Taken out of a saved visit. It is kept, but no export shows it."""
    cut_from: str | None = None
    """The capture of which this is the part `excerpt`. A part has that capture's side and date, and goes with it."""
    excerpt: Excerpt | None = None

    @property
    def whole(self) -> str:
        """The id that a capture shares with its parts."""
        return self.cut_from or self.id

    @property
    def edit_in_words(self) -> str:
        return self.excerpt.words if self.excerpt else self.edit

    @property
    def reading_in_words(self) -> Reading:
        """In the reader's language."""
        return reworded(self.reading, self.prediction)

    @property
    def gist(self) -> str:
        """Such as "effusion with ventilation tube"."""
        found = [title_of(name) for segment in self.prediction.segments[:1] for name in segment.conditions_found()]
        answer = self.reading.headline.lower()
        return (
            gettext("%(answer)s with %(findings)s", answer=answer, findings=gettext(" and ").join(found))
            if found
            else answer
        )

    @property
    def shows_ear(self) -> bool:
        """Whether its pictures passed the checks for an ear in good view."""
        return self.prediction.obstacle is None

    @property
    def shows_one_ear(self) -> bool:
        """A clip that left the ear and entered again may have entered the other one."""
        return self.shows_ear and len(self.prediction.segments) == 1 and not self.prediction.segments_dropped


class Stage(StrEnum):
    DRAFT = "draft"
    UNCONFIRMED = "unconfirmed"
    CONFIRMED = "confirmed"


class FieldChange(Value):
    """In words, such as "Left ear, diagnosis" from "normal" to "wax". Empty is "not recorded"."""

    what: str
    before: str
    after: str
    entry: str = ""
    """The field of `Entries`, where it tells of the patient."""


class Amendment(Value):
    made_at: datetime
    by: str
    reason: str
    changes: tuple[FieldChange, ...]
    confirmed_by: str | None = None
    """This and what follows are the visit's, as they stood before."""
    confirmed_at: datetime | None = None
    statements: tuple[str, ...] = ()


class Confirmation(NamedTuple):
    by: str
    made_at: datetime


@dataclass(frozen=True, slots=True)
class EarRecord:
    """One ear at one visit."""

    visit_id: str
    examined_at: datetime
    stage: Stage
    side: Side
    findings: Findings
    tympanogram: Tympanogram | None
    hearing: Hearing | None
    captures: tuple[Capture, ...]
    """Oldest first, without those withdrawn."""
    capture: Capture | None
    """The one that stands for the ear."""
    reading_hidden: bool
    """The clinic hides readings and this ear is not answered yet, so no page or export may show them."""
    blind: bool
    """The diagnosis was made before any reading of this ear could be seen, and has not changed since."""
    steps: tuple[Step, ...]
    """The protocol's for this ear, most urgent first, without those that were overruled."""
    examined: bool

    @property
    def other_readings(self) -> str:
        """In a sentence, so that the chosen picture does not hide what another one showed. Empty when they agree."""
        if self.capture is None or self.reading_hidden:
            return ""
        others = dict.fromkeys(capture.gist for capture in self.captures if capture.shows_ear)
        others.pop(self.capture.gist, None)
        return gettext("Other captures of this ear read: %(readings)s.", readings="; ".join(others)) if others else ""


class Sender(Value):
    """A page's draft of a visit, and the number of its latest edit."""

    key: Id
    edit: int = 0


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
    sender: Sender | None = None
    """Of this version, if a draft made it."""
    plan: Plan | None = None
    """The protocol's, from when the visit is saved. Visits from before Umbo had a protocol have none."""
    reviews: tuple[Review, ...] = ()
    """Second opinions, asked or given. They are stored beside the visit, and raise no version."""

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
    def steps(self) -> tuple[Step, ...]:
        """The patient's, most urgent first, with any overrule."""
        return merged(standing(self.plan, self.entries.overrule))

    @property
    def overruled(self) -> tuple[Step, ...]:
        return merged(replaced_steps(self.plan, self.entries.overrule)) if self.plan else ()

    @property
    def opinions(self) -> list[Opinion]:
        """Each reviewer's latest."""
        return [review.opinion for review in self.reviews if review.opinion]

    def pictured_since(self, reply: Reply) -> list[Side]:
        """The ears whose picture is not the one that the reviewer saw."""
        return [ear.side for ear in self.ears if (ear.capture and ear.capture.id) != reply.captures.get(ear.side)]

    def due_on(self, step: Step) -> date | None:
        return None if step.within_days is None else self.started_at.date() + timedelta(step.within_days)

    @property
    def examined(self) -> bool:
        return any(ear.examined for ear in self.ears)

    @property
    def ears(self) -> tuple[EarRecord, EarRecord]:
        """Right, then left, as when facing the patient."""
        return self.ear(Side.RIGHT), self.ear(Side.LEFT)

    @property
    def history(self) -> list[Amendment | Confirmation]:
        """Oldest first. Empty until the visit is amended."""
        events: list[Amendment | Confirmation] = []
        states: list[Amendment | Visit] = [*self.amendments, self] if self.amendments else []
        for state in states:
            if state.confirmed_by and state.confirmed_at:
                confirmation = Confirmation(state.confirmed_by, state.confirmed_at)
                events += [] if confirmation in events else [confirmation]
            if isinstance(state, Amendment):
                events.append(state)
        return events

    @property
    def statements(self) -> tuple[str, ...]:
        """What another system may have been told, and must hear of again if it is taken back."""
        held: dict[str, object] = {"red_flags": self.red_flags, "symptoms": self.entries.symptoms}
        for ear in self.ears:
            parts = {
                "findings": ear.examined,
                "tympanogram": ear.tympanogram,
                "hearing": ear.hearing,
                "picture": ear.capture,
            }
            parts |= dict.fromkeys(ear.findings.conditions, True)
            held |= {f"{ear.side}/{part}": value for part, value in parts.items()}
        return tuple(key for key, value in held.items() if value)

    @property
    def retracted(self) -> set[str]:
        """The statements that amendments took back, such as "left/perforation"."""
        return {key for amendment in self.amendments for key in amendment.statements} - set(self.statements)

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
            hearing=entered.hearing,
            examined=bool(captures) or entered.is_examined,
            captures=captures,
            capture=max(reversed(captures), key=lambda c: (c.id == entered.chosen_capture, c.shows_ear), default=None),
            reading_hidden=self.hides_reading and not entered.findings.answered and side not in self.shown_sides,
            blind=side in self.blind_sides,
            steps=merged(step for step in standing(self.plan, self.entries.overrule) if side in step.sides),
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
    capture_sides: tuple[Side, ...]
    """One for each capture."""
    plan: Plan | None

    @property
    def examined_sides(self) -> set[Side]:
        return {side for side in Side if side in self.capture_sides or self.entries.ear(side).is_examined}

    @property
    def steps(self) -> tuple[Step, ...]:
        return merged(standing(self.plan, self.entries.overrule))

    @property
    def red_flags(self) -> tuple[RedFlag, ...]:
        return _red_flags(self)


class LabelledPicture(NamedTuple):
    path: Path
    label: str
    patient: str | None


def label_of(ear: EarRecord) -> Condition | None:
    """The ear's one condition, if it has a good picture. A model's classes exclude each other."""
    conditions = set(ear.findings.conditions)
    if Condition.CHRONIC_OTITIS_MEDIA in conditions:
        conditions.discard(Condition.PERFORATION)  # which is how it shows
    return conditions.pop() if len(conditions) == 1 and ear.capture and ear.capture.shows_one_ear else None


def best_frames(selection: Selection) -> list[Frame]:
    """The detector's best frames of the clearest segment, or the one that shows the obstacle."""
    if not selection.segments:
        return [selection.best.frame]
    return [keyframe.scored.frame for keyframe in selection.clearest_first[0].keyframes]


def _age_months(visit: Visit | VisitSummary) -> float | None:
    known = visit.patient.months_old(visit.started_at.date()) if visit.patient else None
    return visit.entries.age_months if known is None else known


def _red_flags(visit: Visit | VisitSummary) -> tuple[RedFlag, ...]:
    entries = visit.entries
    return Facts(age_months=_age_months(visit), symptoms=entries.symptoms, red_flags=entries.red_flags).all_red_flags

"""A visit as a reviewer gets it. Every field has a bound, since it comes from another computer."""

import time
from datetime import date
from typing import Annotated, Self

from pydantic import Base64Bytes, Field, model_validator

from umbo.clinic.records import Findings
from umbo.clinic.records.entries import Ticked
from umbo.clinic.records.patient import Id, Line, Prose
from umbo.clinic.records.reviews import Comment, Days, Digest, Moment, Revision
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.reading import Reading
from umbo.core.protocol import Action, Hearing, Question
from umbo.core.tympanometry.tympanogram import Curve, TraceType, Tympanogram, Volume
from umbo.values import Share, Value
from umbo.vocabulary import SERIOUS, RedFlag, Sex, Side, Symptom

MOST_EARLIER_VISITS, MOST_STEPS, MOST_CONDITIONS, MOST_CURVE_POINTS = 10, 12, 8, 200

ClassName = Annotated[Line, Field(pattern=r"[^\s_]")]
Measure = Annotated[float, Field(ge=-10_000, le=10_000)]


class Suggested(Value):
    """The model's reading, as codes."""

    status: Status
    diagnosis: ClassName | None = None
    abnormal: bool | None = None
    probabilities: dict[ClassName, Share] = Field(default_factory=dict, max_length=MOST_CONDITIONS)
    also: Annotated[tuple[ClassName, ...], Field(max_length=MOST_CONDITIONS)] = ()
    """Its other findings, and what it read in the ear's other captures."""

    @model_validator(mode="after")
    def _names_what_was_read(self) -> Self:
        if self.status is Status.READ and self.diagnosis is None:
            raise ValueError("A reading with the status `read` has a diagnosis.")
        return self

    @property
    def headline(self) -> str:
        return Reading(source="", reason="", **self.model_dump(include={"status", "diagnosis", "abnormal"})).headline


class Trace(Value):
    type: TraceType | None = None
    peak_pressure_dapa: Measure | None = None
    peak_compliance_ml: Measure | None = None
    width_dapa: Measure | None = None
    ecv_ml: Measure | None = None
    volume_in_words: Volume | None = None
    probe_hz: Annotated[int, Field(ge=1, le=10_000)]
    source: Line = ""
    """Only of a high probe tone, where the entry is all there is. Otherwise it could be a file's name."""
    points: Annotated[tuple[tuple[Measure, Measure], ...], Field(max_length=MOST_CURVE_POINTS)] = ()

    @property
    def tympanogram(self) -> Tympanogram:
        pressures, admittances = ([point[axis] for point in self.points] for axis in (0, 1))
        curve = Curve(pressure_dapa=tuple(pressures), admittance_ml=tuple(admittances)) if self.points else None
        return Tympanogram(**self.model_dump(exclude={"points"}), curve=curve)


class CaseEar(Value):
    side: Side
    capture: Id | None = None
    findings: Findings = Findings()
    trace: Trace | None = None
    hearing: Hearing | None = None
    reading: Suggested | None = None

    @property
    def examined(self) -> bool:
        return self != CaseEar(side=self.side)


class EarlierVisit(Value):
    examined_at: Moment
    right: Findings
    left: Findings


class CaseStep(Value):
    action: Action
    within_days: Days | None = None


class Case(Value):
    id: Id
    revision: Revision
    basis: Digest
    """Of the visit as it stood. A reply repeats it."""
    examined_at: Moment
    examiner: Line
    confirmed_by: Line = ""
    question: Comment = ""
    name: Line = ""
    identifier: Line = ""
    birth_date: date | None = None
    sex: Sex | None = None
    age_months: Annotated[float, Field(ge=0, le=1600)] | None = None
    red_flags: Ticked[RedFlag] = ()
    symptoms: Ticked[Symptom] = ()
    symptom_days: Annotated[int, Field(ge=0, le=100_000)] | None = None
    answers: dict[Question, bool] = Field(default_factory=dict)
    note: Prose = ""
    ears: tuple[CaseEar, CaseEar]
    steps: Annotated[tuple[CaseStep, ...], Field(max_length=MOST_STEPS)] = ()
    earlier: Annotated[tuple[EarlierVisit, ...], Field(max_length=MOST_EARLIER_VISITS)] = ()

    @model_validator(mode="after")
    def _has_each_ear(self) -> Self:
        if [ear.side for ear in self.ears] != [Side.RIGHT, Side.LEFT]:
            raise ValueError("A case has a right ear, and then a left one.")
        return self

    @property
    def urgency(self) -> int:
        """Lowest first: red flags, the same day, referrals by their days, abnormal readings, and the other steps.

        A serious reading counts as a referral within two days, since a clinic that hides readings gives it no step.
        """
        readings = [ear.reading for ear in self.ears if ear.reading]
        read = {name for reading in readings for name in (reading.diagnosis, *reading.also)}
        ranks = [(0, 0)] if self.red_flags else []
        ranks += [(1, 0) for step in self.steps if step.action is Action.SAME_DAY]
        ranks += [(2, 2 * (step.within_days or 0) + 1) for step in self.steps if step.action.is_referral]
        ranks += [(2, 2 * 2)] if read.intersection(SERIOUS) else []
        ranks += [(3, 0) for reading in readings if reading.abnormal]
        ranks += [(4, step.action.rank) for step in self.steps]
        group, place = min(ranks, default=(4, 0))
        return group * 10_000 + place


class Attachment(Value):
    side: Side
    is_clip: bool = False
    content: Base64Bytes = Field(repr=False)
    """A JPEG, or an MP4."""


def next_revision(previous: int) -> int:
    """From the clock, so that it still rises after a backup has been restored."""
    return max(previous + 1, time.time_ns() // 1_000_000)

"""The room's forms, to and from what a record keeps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Literal, Self

from pydantic import Base64Bytes, BaseModel, Field, Json, ValidationError

from umbo.clinic.people import Actor, Role
from umbo.clinic.records import Entries, Findings, Person, Visit
from umbo.clinic.records.drafts import Draft, Reference
from umbo.clinic.records.media_files import suffix_of
from umbo.clinic.records.overrule import LONGEST_DAYS, Overrule
from umbo.clinic.records.patient import as_line
from umbo.clinic.records.rules import OTHER
from umbo.core.pipeline.stated_side import curve_refusal
from umbo.core.protocol import Action, Hearing, Question, Screen
from umbo.core.protocol.hearing import FREQUENCIES_HZ
from umbo.core.tympanometry.age import days_of, months_of
from umbo.core.tympanometry.curve_file import read_curve
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ, SURVEY, Tympanogram
from umbo.errors import UmboError
from umbo.language import N_, gettext
from umbo.language.typed import plain_characters
from umbo.vocabulary import YES, Condition, RedFlag, Side, Symptom
from umbo.web.clinic import Clinic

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
_LARGEST_CURVE_BYTES = 1_000_000
_AS_SENT = ("symptoms", "red_flags", "note", "research_consent")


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


class CurveFile(BaseModel):
    name: str
    content: Base64Bytes


class TympanometryForm(TraceForm):
    """A file outranks a curve that the visit already has, and either outranks what is typed."""

    file: Json[CurveFile] | Literal[""] = ""
    curve: Json[Tympanogram] | Literal[""] = ""

    def tympanogram_of(self, side: Side, stored: Entries, clinic: Clinic) -> Tympanogram | None:
        if self.file:
            return self._read(self.file, side, clinic)
        if self.curve:
            return self.curve
        typed = TraceForm.model_validate(self.model_dump(include=set(TraceForm.model_fields)))
        for trace in (stored.ear(side).tympanogram, stored.ear(OTHER[side]).tympanogram):
            if trace and not trace.curve and TraceForm.of(trace) == typed:  # untouched, so it stays as it was stored
                return trace
        return self.tympanogram()

    def _read(self, file: CurveFile, side: Side, clinic: Clinic) -> Tympanogram:
        name = as_line(file.name)
        if self.high_tone:
            raise UmboError(
                gettext("Only 226 Hz curves can be typed. Enter a 1000 Hz trace's type and numbers instead.")
            )
        if len(file.content) > _LARGEST_CURVE_BYTES:
            raise UmboError(
                gettext(
                    "%(name)s is too large for a tympanogram. Choose a table of pressure and admittance.", name=name
                )
            )
        with clinic.on_disk(BytesIO(file.content), suffix_of(name)) as path:
            try:
                curve = read_curve(path, N_("curve file"), SURVEY)  # a file's name may be a patient's
            except UmboError as error:
                raise UmboError(str(error).replace(path.name, name)) from None
        if refusal := curve_refusal(name, curve, side):
            raise UmboError(refusal)
        return curve


class HearingForm(BaseModel, extra="allow"):
    """Its other fields are the thresholds as typed, each named by its frequency."""

    screen: Screen | Literal[""] | None = None

    def hearing(self) -> Hearing | None:
        levels = {}
        for hz in FREQUENCIES_HZ:
            if typed := str(getattr(self, str(hz), "")).strip():
                if (level := _whole_number(typed, -10, 120)) is None:
                    raise UmboError(
                        gettext("Write the threshold at %(hz)d Hz as a whole number from -10 to 120.", hz=hz)
                    )
                levels[hz] = level
        return Hearing(screen=self.screen or None, thresholds_db=levels) if self.screen or levels else None


class DurationForm(BaseModel):
    days: str = ""

    def symptom_days(self) -> int | None:
        return days_of(self.days) if self.days.strip() else None


class OverruleForm(BaseModel):
    action: Action | None = None
    within_days: str = ""
    reason: str = ""
    by: str = ""
    replaces: str = ""

    def overrule(self, stored: Overrule | None, actor: Actor) -> Overrule | None:
        """An examiner's page has no such form, and leaves a clinician's step as it is."""
        if self.action is None:
            return None if actor.may(Role.CLINICIAN) else stored
        actor.require(Role.CLINICIAN)
        said = self.model_dump() | {"replaces": self.replaces.split(), "by": actor.or_typed(self.by).name}
        said["within_days"] = _whole_number(self.within_days, 0, LONGEST_DAYS)
        try:
            new = Overrule.model_validate(said)
        except ValidationError as error:
            raise UmboError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        is_untouched = stored and stored.model_copy(update={"by": new.by}) == new
        return stored if actor.account and is_untouched else new


def _whole_number(typed: str, least: int, most: int) -> int | None:
    found = re.fullmatch(r"[-+]?\d{1,4}", plain_characters(typed).strip())
    return int(found[0]) if found and least <= int(found[0]) <= most else None


class EarForms(BaseModel):
    findings: Findings = Findings()
    tympanogram: TympanometryForm = TympanometryForm()
    hearing: HearingForm = HearingForm()


class DraftForms(Reference):
    """All that the room shows. See static/js/room/draft.js."""

    right: EarForms = EarForms()
    left: EarForms = EarForms()
    age: AgeForm = AgeForm()
    patient_id: str | None = None
    new_patient: dict[str, str | None] = Field(default_factory=dict)
    """As far as it is typed. It counts only without a `patient_id`, and is stored only on saving."""
    examiner: str = ""
    symptoms: tuple[Symptom, ...] = ()
    red_flags: tuple[RedFlag, ...] = ()
    duration: DurationForm = DurationForm()
    answers: dict[Question, Literal["yes", "no", ""] | None] = Field(default_factory=dict)
    overrule: OverruleForm = OverruleForm()
    note: str = ""
    research_consent: bool = False
    confirm: bool = False
    chosen: dict[Side, str | None] = Field(default_factory=dict)
    sides: dict[str, Side] = Field(default_factory=dict)
    removed: frozenset[str] = frozenset()
    held: frozenset[Side] = frozenset()
    """Ears whose diagnosis may not be whole yet. Storing it would show their hidden reading."""

    @property
    def person(self) -> Person | None:
        return Person.model_validate(self.new_patient) if self.names_new_patient else None

    @property
    def names_new_patient(self) -> bool:
        return not self.patient_id and any(self.new_patient.values())

    def read(self, visit: Visit, clinic: Clinic, actor: Actor) -> tuple[Draft, dict[str, str]]:
        """The draft, and the problem of each form at fault. Such a form holds up no other: its stored value stays."""
        if visit.saved_at and not (visit.sender and visit.sender.key == self.key):  # and so not Save, sent again
            actor.require(Role.CLINICIAN)
        stored, problems = visit.entries, {}

        @contextmanager
        def form(name: str) -> Iterator[None]:
            try:
                yield
            except UmboError as error:
                problems[name] = str(error)

        entries = stored.changed(
            patient_id=self.patient_id or None,
            examiner=examiner_of(visit, clinic, actor) if actor.account else self.examiner,
            answers={question: answer == YES for question, answer in self.answers.items() if answer},
            **{name: getattr(self, name) for name in _AS_SENT},
        )
        with form("age"):
            if self.age != AgeForm.of(stored.age_months):
                entries = entries.changed(age_months=self.age.months())
        with form("duration"):
            entries = entries.changed(symptom_days=self.duration.symptom_days())
        with form("overrule"):
            entries = entries.changed(overrule=self.overrule.overrule(stored.overrule, actor))
        for side, forms in {Side.RIGHT: self.right, Side.LEFT: self.left}.items():
            if side not in self.held:
                entries = entries.with_ear(side, findings=forms.findings)
            if side in self.chosen:
                entries = entries.with_ear(side, chosen_capture=self.chosen[side])
            with form(f"{side}.tympanogram"):
                entries = entries.with_ear(side, tympanogram=forms.tympanogram.tympanogram_of(side, stored, clinic))
            with form(f"{side}.hearing"):
                entries = entries.with_ear(side, hearing=forms.hearing.hearing())
        return Draft(self, entries, self.sides, self.removed), problems


def examiner_of(visit: Visit, clinic: Clinic, actor: Actor) -> str:
    """With accounts: whoever took the visit's latest picture, or else whoever saves it."""
    return visit.entries.examiner if visit.saved_at else clinic.log.last_to_capture(visit.id) or actor.name

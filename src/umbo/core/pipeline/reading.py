"""The answer for one ear."""

import json
from dataclasses import dataclass
from enum import StrEnum

from pydantic import Field

from umbo.core.pipeline.findings import Finding, in_words
from umbo.core.pipeline.prediction import FrameScores, Outline
from umbo.core.tympanometry.age import age_in_words
from umbo.core.tympanometry.agreement import Agreement
from umbo.core.tympanometry.meaning import Meaning
from umbo.errors import UsageError
from umbo.values import Value
from umbo.vocabulary import Side, title_of

DISCLAIMER = "Umbo supports a clinician's decision. It is not a certified medical device."


class Status(StrEnum):
    READ = "read"
    UNCERTAIN = "uncertain"
    RETAKE = "retake"
    NOT_AN_EAR = "not_an_ear"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Verdict:
    """Uncertain unless it has a diagnosis."""

    diagnosis: str | None
    candidates: tuple[str, ...]
    abnormal: bool | None
    reason: str

    @property
    def status(self) -> Status:
        return Status.READ if self.diagnosis else Status.UNCERTAIN


class Rule(StrEnum):
    """How a tympanogram is combined with the picture."""

    SAFE = "safe"
    LU_2026 = "lu-2026"
    """The paper's Algorithm 1, for research."""


def rule_named(name: str) -> Rule:
    try:
        return Rule(name.casefold())
    except ValueError:
        raise UsageError(f'There is no fusion rule named "{name}". Choose {" or ".join(Rule)}.') from None


class FusionStep(StrEnum):
    """What the rule did."""

    NO_PICTURE = "no_picture"
    TRACE_NOT_USED = "trace_not_used"
    PICTURE_STANDS = "picture_stands"
    STILL_UNCERTAIN = "still_uncertain"
    DIAGNOSIS_WITHHELD = "diagnosis_withheld"
    TRACE_DECIDES = "trace_decides"


class Fusion(Value):
    """What the picture alone said, and what became of it."""

    rule: Rule
    step: FusionStep
    agreement: Agreement | None = None
    """Between the trace and the picture's likeliest condition. None when either cannot be used."""
    picture_status: Status
    picture_likeliest: str | None = None

    @property
    def picture_said(self) -> str:
        if self.picture_likeliest is None:
            return self.picture_status.replace("_", " ")
        title = title_of(self.picture_likeliest)
        return title if self.picture_status is Status.READ else f"uncertain, most like {title}"

    @property
    def outcome(self) -> str:
        """Such as "they conflict; diagnosis withheld (safe rule)"."""
        fit = {Agreement.AGREE: "they agree; ", Agreement.CONFLICT: "they conflict; ", None: ""}
        return f"{fit.get(self.agreement, 'no conflict; ')}{self.step.replace('_', ' ')} ({self.rule} rule)"


class SegmentSummary(Value):
    """One of several stays in an ear, read on its own."""

    start_s: float
    end_s: float
    panel: int | None = None
    """Which of several ears in one picture, counted from 1 in rows from the top left."""
    status: Status
    likeliest: str


class Reading(Value):
    """What `umbo analyze --json` prints. A field that does not apply is None."""

    source: str
    status: Status
    diagnosis: str | None = None
    candidates: tuple[str, ...] | None = None
    abnormal: bool | None = None
    probabilities: dict[str, float] | None = None
    reason: str
    width: int | None = None
    height: int | None = None
    frames_used: int = 0
    side: Side | None = None
    age_months: float | None = None
    tympanogram: Meaning | None = None
    fusion: Fusion | None = None
    findings: dict[str, Finding] | None = None
    drum_features: dict[str, Finding] | None = None
    not_assessed: str | None = None
    frame_times_s: tuple[float, ...] | None = None
    scores: FrameScores | None = None
    outline: Outline | None = None
    stays: tuple[SegmentSummary, ...] | None = None
    model: str | None = None
    picture: str | None = None
    """With `--out`: the best frame beside its outline, relative to that folder."""
    plot: str | None = None
    """With `--out`: the tympanogram's curve, likewise."""
    notice: str | None = None
    """What to check about the input, such as a file that states the other side. `reason` starts with it."""
    extra: dict[str, str] = Field(default_factory=dict)
    """The row's other columns, when the ear came from a table."""

    @property
    def headline(self) -> str:
        if self.diagnosis:
            title = title_of(self.diagnosis)
            return title[0].upper() + title[1:]
        if self.status is Status.UNCERTAIN:
            return "Uncertain, looks abnormal" if self.abnormal else "Uncertain"
        return {Status.RETAKE: "Retake", Status.NOT_AN_EAR: "Not an ear"}.get(self.status, "Error")

    @property
    def leading_probabilities(self) -> dict[str, float]:
        """Those worth showing: the candidates, and the three likeliest."""
        shares = (self.probabilities or {}).items()
        return {name: share for rank, (name, share) in enumerate(shares) if rank < 3 or name in (self.candidates or ())}

    @property
    def finding_lines(self) -> dict[str, str]:
        """The model's other answers, under headings. Empty from a model that gives a diagnosis alone."""
        groups = {"Findings": self.findings, "Drum features": self.drum_features}
        return {heading: in_words(group) for heading, group in groups.items() if group}

    @property
    def fusion_lines(self) -> dict[str, str]:
        """What each test said and what came of it, under headings. Empty without a tympanogram."""
        if self.tympanogram is None or self.fusion is None:
            return {}
        age = "age unknown" if self.age_months is None else f"age {age_in_words(self.age_months)}"
        return {
            "Picture": self.fusion.picture_said,
            "Tympanogram": f"{self.tympanogram.phrase} ({age}, {self.tympanogram.cutoffs.name} cut-offs)",
            "Together": self.fusion.outcome,
        }

    def to_json(self) -> str:
        """One line of ASCII, which any console and any file name can take."""
        return json.dumps(self.model_dump(), allow_nan=False)

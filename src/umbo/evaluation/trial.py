"""Labelled cases and what models said about them: all that an evaluation is computed from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from umbo.datasets.cases import Case, Split
from umbo.errors import UmboError
from umbo.reading.fusion import Picture
from umbo.reading.reading import Status
from umbo.tympanometry.meaning import Meaning


@dataclass(frozen=True, slots=True)
class Answer:
    """A refused or unreadable case has neither a class nor probabilities."""

    predicted: str | None = None
    probabilities: Mapping[str, float] | None = None
    status: Status | None = None
    reason: str | None = None
    picture: Picture | None = None
    """What fusion starts from. Only a case with a tympanogram needs it."""

    @classmethod
    def likeliest(cls, probabilities: Mapping[str, float] | None) -> "Answer":
        return cls(max(probabilities, key=probabilities.__getitem__), probabilities) if probabilities else cls()

    @property
    def is_firm(self) -> bool:
        """Whether the model stands behind it."""
        return self.predicted is not None and self.status in (None, Status.READ)


@dataclass(frozen=True, slots=True)
class Answers:
    """One model's answers to one question, in the order of the cases."""

    classes: tuple[str, ...] | None
    """What the model can say. None when a table has no probabilities, and so does not tell."""
    each: Sequence[Answer]


@dataclass(frozen=True, slots=True)
class Predictions:
    model: str
    diagnosis: Answers
    findings: Mapping[str, Answers] = field(default_factory=dict)
    """Findings and drum features, by name."""
    unused: Sequence[Mapping[str, str]] = ()
    """For each case, its cells in the columns that the evaluation does not use."""


@dataclass(frozen=True, slots=True)
class Subject:
    """A labelled case, with what is known of its file."""

    name: str
    case: Case
    findings: Mapping[str, str | None]
    trace: Meaning | None = None
    size: tuple[int, int] | None = None
    duration_s: float | None = None
    """0 for a photo."""
    best_frame_s: float = 0.0
    training_distance: int | None = None
    """The bits by which its hash differs from that of the nearest training picture."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    unlabelled: int
    other_splits: int
    split: Split | None
    """The split that was kept, if the data has a test split."""


@dataclass(frozen=True, slots=True)
class Trial:
    data: str
    subjects: Sequence[Subject]
    groups: Sequence[int]
    left_out: LeftOut
    first: Predictions
    second: Predictions | None = None
    control: tuple[Answers, Answers] | None = None
    """The first model on the whole view, and with the centre blanked."""
    trained_on: tuple[str, ...] | None = None
    """The sources on the first model's card. None when the predictions came from a table."""


def choose_cases(cases: Sequence[Case], data: str) -> tuple[list[Case], LeftOut]:
    """The labelled cases, of the test split where there is one."""
    split = Split.TEST if any(case.split is Split.TEST for case in cases) else None
    in_split = [case for case in cases if split in (None, case.split)]
    labelled = [case for case in in_split if case.label]
    if not labelled:
        where = " in its test split" if split else ""
        raise UmboError(f'"{data}" has no labelled case{where}. Fill in the label column, or use class folders.')
    return labelled, LeftOut(len(in_split) - len(labelled), len(cases) - len(in_split), split)

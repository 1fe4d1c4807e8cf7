"""What the picture says, before any verdict. It is plain data, so a record can keep it."""

from typing import Literal

from pydantic import Field

from umbo.core.model.card import Thresholds
from umbo.core.pipeline.segments import Obstacle
from umbo.values import Value
from umbo.vocabulary import Condition

Point = tuple[int, int]
Lesion = Literal["hole", "plaque"]
CONDITION_OF: dict[Lesion, str] = {"hole": Condition.PERFORATION.value, "plaque": Condition.TYMPANOSCLEROSIS.value}


class Outline(Value):
    """Where a condition shows in the best frame, in pixels of the upright frame."""

    condition: str
    peak: Point
    contours: tuple[tuple[Point, ...], ...]


class FrameScores(Value):
    """The best frame's scores."""

    sharpness: float
    brightness: float
    glare: float
    drum_seen: float | None = None
    coverage: float | None = None


class SegmentPrediction(Value):
    """The model's view of one stay in an ear."""

    start_s: float
    end_s: float
    panel: int | None = None
    frame_times_s: tuple[float, ...]
    """Best first, or in time order from a paper's sampler."""
    probabilities: dict[str, float]
    """Likeliest first."""
    findings: dict[str, dict[str, float]] = Field(default_factory=dict)
    """The same for each of the model's other outputs, drum features included."""
    least_normal: float | None
    """The lowest probability of `normal` that any one frame got."""
    shows_drum: bool
    mapped: tuple[Lesion, ...] = ()
    """The lesions that stand out in the detector's maps, whatever the diagnosis says."""
    scores: FrameScores
    outline: Outline | None


class Prediction(Value):
    width: int
    height: int
    model: str
    classes: tuple[str, ...]
    thresholds: Thresholds
    scores: FrameScores
    obstacle: Obstacle | None = None
    segments: tuple[SegmentPrediction, ...] = ()
    """One for each stay in an ear, the clearest first. Empty when there is an obstacle."""
    segments_dropped: int = 0

"""What a model file says about itself."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from umbo.core.imaging.sampling import Sampler
from umbo.values import Share, Value
from umbo.vocabulary import finding_class

FORMAT_VERSION = 1
DIAGNOSIS = "diagnosis"
FRAMES_READ = 4
MOST_FRAMES = 64

CropKind = Literal["field", "whole", "hough"]
ViewSize = Annotated[int, Field(ge=16, le=1024)]
FrameCount = Annotated[int, Field(ge=1, le=MOST_FRAMES)]


class Output(Value):
    """A question with exclusive answers: the diagnosis, a finding or a drum feature."""

    name: str = Field(min_length=1)
    classes: tuple[str, ...] = Field(min_length=2)
    temperature: float = Field(default=1.0, ge=0.001)
    """Logits are divided by this, so that probabilities hold on ears that training did not see."""


class Thresholds(Value):
    """The probabilities at which the model stands behind an answer."""

    read: Share = 0.6
    by_class: dict[str, Share] = Field(default_factory=dict)
    """Stricter levels for single classes. At 1, the class is only ever a candidate."""
    normal: Share = 0.75
    abnormal: Share = 0.7
    """The probability of any disease above which an uncertain ear is said to look abnormal."""
    still_likely: Share = 0.15
    candidates: Share = 0.85
    """An uncertain ear's candidates are the likeliest conditions whose probabilities add up to this."""
    group: Share = 0.95
    """The summed probability at which a group of conditions is named."""
    familiar: dict[str, float] = Field(default_factory=dict)
    """For each harmless answer, the familiarity under which it is not given."""

    def to_read(self, condition: str) -> float:
        return max(self.normal if condition == "normal" else self.read, self.by_class.get(condition, 0))


class DetectorLimits(Value):
    """Limits for the checks that only a model trained with non-ears and outlines can make."""

    ear_weights: tuple[float, float, float] = (1.0, 0.0, 0.0)
    ear_bias: float = 0.0
    """A view is an ear when its `EarSigns`, weighted, plus this bias are above zero."""
    least_drum_seen: Share = 0.6
    whole_drum: Share = 0.85
    """The `drum_seen` that a normal answer needs. 99% of left-out normal ears reach it."""
    least_coverage: Share = 0.05


class QualityFilter(Value):
    """A graph of the model's own that accepts or rejects a view, after the detector has passed it."""

    size: ViewSize
    """The model's view is resized to this."""
    most_rejected: float = Field(default=0.7, gt=0, le=1)
    """At this share of rejected frames, the answer is `retake`."""


class InputSpec(Value):
    """Which frames of a file a model reads, and how they are cut."""

    size: ViewSize
    crop: CropKind = "field"
    sampler: Sampler = Sampler.BEST_AND_DIFFERENT
    frames: FrameCount = FRAMES_READ


class Source(Value):
    name: str
    credit: str | None = None
    counts: dict[str, int]


class Card(Value):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format_version: int = FORMAT_VERSION
    recipe: str
    options: dict[str, JsonValue] = Field(default_factory=dict)
    made_with: str
    encoder: Literal["onnx", "mr8", "dct", "ccv"] = "onnx"
    """A graph, or a descriptor that is computed from the file's arrays."""
    head: Literal["linear", "onnx"] = "linear"
    crop: CropKind = "field"
    size: ViewSize
    sampler: Sampler = Sampler.BEST_AND_DIFFERENT
    frames: FrameCount = FRAMES_READ
    """The most that are read of one segment."""
    quality_filter: QualityFilter | None = None
    outline: Literal["maps", "segmentation"] = "maps"
    """From the detector's maps and the encoder's cells, or from Viscaino's segmentations."""
    second_look: bool = False
    """Whether each frame is also read mirrored and zoomed to the drum."""
    close_up_size: ViewSize | None = None
    """Set when a second network takes that close-up. Its vector then stands after the encoder's."""
    outputs: tuple[Output, ...] = Field(min_length=1)
    thresholds: Thresholds = Thresholds()
    detector: DetectorLimits | None = Field(default=None, alias="scouting")
    """The alias is its name in the file."""
    sources: tuple[Source, ...] = ()
    results: dict[str, JsonValue] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _starts_with_diagnosis(self) -> Self:
        if self.outputs[0].name != DIAGNOSIS:
            raise ValueError(f'the first output must be "{DIAGNOSIS}"')
        spelled = [self.classes, *([*map(finding_class, output.classes)] for output in self.outputs[1:])]
        if any(len(set(classes)) < len(classes) for classes in spelled):
            raise ValueError("an output names a class twice")
        if len({output.name for output in self.outputs}) < len(self.outputs):
            raise ValueError("two outputs have the same name")
        if self.second_look and (self.crop != "field" or self.sampler is not Sampler.BEST_AND_DIFFERENT):
            raise ValueError("a second look needs the field crop and the best_and_different sampler")
        if self.close_up_size and not self.second_look:
            raise ValueError("a close-up network needs a second look")
        return self

    @property
    def spec(self) -> InputSpec:
        return InputSpec(size=self.size, crop=self.crop, sampler=self.sampler, frames=self.frames)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outputs[0].classes

"""The part of a photo or clip that a person chose, and the filmstrip that they choose it from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from umbo.arrays import Rgb
from umbo.core.model.card import InputSpec
from umbo.core.model.detector import Detector
from umbo.core.pipeline.segments import Selection, select_in_photo
from umbo.core.pipeline.selection import select_in_clip
from umbo.errors import UmboError
from umbo.io.media import Frame, open_media
from umbo.io.media.encoding import as_jpeg
from umbo.io.media.frame import Size, resized
from umbo.values import Share, Value

SCRUBBED_PER_SECOND = 10
MOST_STILLS = 400
_SIDE = 640


@dataclass(frozen=True, slots=True)
class Thumbnail:
    time_s: float
    jpeg: bytes


def filmstrip(path: Path, most: int = MOST_STILLS) -> list[Thumbnail]:
    """Evenly spaced. The spacing doubles as the clip goes on, since a browser's recording states no length."""
    stills: list[Thumbnail] = []
    stride = 1
    with open_media(path) as media:
        for index, frame in enumerate(media.frames(SCRUBBED_PER_SECOND)):
            if index % stride == 0:
                stills.append(Thumbnail(round(frame.time_s, 3), as_jpeg(frame.rgb(_SIDE), quality=75)))
            if len(stills) > most:
                stills, stride = stills[::2], stride * 2
    return stills


Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_SMALLEST_CROP = 0.05
_ROUNDING_S = 0.002


class Crop(Value):
    """Edges, as shares of the upright frame's width and height."""

    left: Share = 0
    top: Share = 0
    right: Share = 1
    bottom: Share = 1

    @model_validator(mode="after")
    def _holds_a_picture(self) -> Self:
        if min(self.right - self.left, self.bottom - self.top) < _SMALLEST_CROP:
            raise ValueError("The crop is too small to show an ear.")
        return self

    def of(self, frame: Frame) -> Frame:
        if self == Crop():
            return frame
        width = max(1, round(frame.width * (self.right - self.left)))
        height = max(1, round(frame.height * (self.bottom - self.top)))

        def render(size: Size) -> Rgb:
            whole = frame.rgb(round(max(frame.width, frame.height) * max(size) / max(width, height)))
            rows, columns = whole.shape[:2]
            top, left = int(rows * self.top), int(columns * self.left)
            bottom, right = max(top + 1, round(rows * self.bottom)), max(left + 1, round(columns * self.right))
            return resized(whole[top:bottom, left:right], size)

        return Frame(render, (width, height), time_s=frame.time_s, recording=frame.recording)


class Excerpt(Value):
    start_s: Seconds = 0
    end_s: Seconds | None = None
    frame_s: Seconds | None = None
    """A frame chosen by hand, which is then read alone, as a photo."""
    crop: Crop = Crop()

    @property
    def words(self) -> str:
        """For the record, such as "frame at 3.2 s, chosen by hand, cropped"."""
        parts = []
        if self.frame_s is not None:
            parts.append(f"frame at {self.frame_s:.1f} s, chosen by hand")
        elif self.start_s or self.end_s is not None:
            end = "the end" if self.end_s is None else f"{self.end_s:.1f} s"
            parts.append(f"trimmed from {self.start_s:.1f} s to {end}")
        return ", ".join(parts + ["cropped"] * (self.crop != Crop()))


def select_excerpt(path: Path, excerpt: Excerpt, detector: Detector, spec: InputSpec | None = None) -> Selection:
    """Times in the result are those of the whole clip, and pixels those of the crop."""

    def part(frames: Iterator[Frame], start_s: float, end_s: float | None) -> Iterator[Frame]:
        chosen = map(excerpt.crop.of, _between(frames, start_s, end_s))
        if (first := next(chosen, None)) is None:
            raise UmboError("The chosen part of the clip holds no frame. Move its start or its end.")
        return chain([first], chosen)

    with open_media(path) as media:
        if not media.is_clip:
            return select_in_photo(excerpt.crop.of(next(media.frames())), detector)
        if excerpt.frame_s is not None:
            return select_in_photo(next(part(media.frames(SCRUBBED_PER_SECOND), excerpt.frame_s, None)), detector)
        return select_in_clip(media, detector, spec, part=lambda frames: part(frames, excerpt.start_s, excerpt.end_s))


def _between(frames: Iterator[Frame], start_s: float, end_s: float | None) -> Iterator[Frame]:
    early_enough = takewhile(lambda frame: end_s is None or frame.time_s <= end_s + _ROUNDING_S, frames)
    return (frame for frame in early_enough if frame.time_s >= start_s - _ROUNDING_S)

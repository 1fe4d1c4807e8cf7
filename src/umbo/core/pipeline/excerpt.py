"""The part of a photo or clip that a person chose, and the filmstrip that they choose it from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from umbo.arrays import Rgb
from umbo.io.media import Frame, Media, MediaError, open_media
from umbo.io.media.encoding import as_jpeg
from umbo.io.media.frame import Size, Still, resized
from umbo.language import gettext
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
            raise ValueError(gettext("The crop is too small to show an ear."))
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

    def of(self, media: Media) -> Media:
        """Times remain those of the whole clip, and pixels become those of the crop."""
        if media.is_clip and self.frame_s is None:
            return _Trimmed(media, self)
        start_s = (self.frame_s or 0) if media.is_clip else 0
        return Still(self.crop.of(next(_between(media.frames(SCRUBBED_PER_SECOND), start_s, None))))

    @property
    def words(self) -> str:
        """For the record, such as "frame at 3.2 s, chosen by hand, cropped"."""
        parts = []
        if self.frame_s is not None:
            parts.append(gettext("frame at %(time).1f s, chosen by hand", time=self.frame_s))
        elif self.end_s is not None:
            parts.append(gettext("trimmed from %(start).1f s to %(end).1f s", start=self.start_s, end=self.end_s))
        elif self.start_s:
            parts.append(gettext("trimmed from %(start).1f s to the end", start=self.start_s))
        return ", ".join(parts + [gettext("cropped")] * (self.crop != Crop()))


class _Trimmed(Media):
    def __init__(self, clip: Media, excerpt: Excerpt) -> None:
        super().__init__(clip.width, clip.height, is_clip=True, duration_s=clip.duration_s)
        self._clip, self._excerpt = clip, excerpt

    def _frames(self, per_second: float | None) -> Iterator[Frame]:
        excerpt = self._excerpt
        return map(excerpt.crop.of, _between(self._clip.frames(per_second), excerpt.start_s, excerpt.end_s))


def _between(frames: Iterator[Frame], start_s: float, end_s: float | None) -> Iterator[Frame]:
    early_enough = takewhile(lambda frame: end_s is None or frame.time_s <= end_s + _ROUNDING_S, frames)
    late_enough = (frame for frame in early_enough if frame.time_s >= start_s - _ROUNDING_S)
    if (first := next(late_enough, None)) is None:
        raise MediaError(gettext("The chosen part of the clip holds no frame. Move its start or its end."))
    return chain([first], late_enough)

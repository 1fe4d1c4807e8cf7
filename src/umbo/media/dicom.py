"""DICOM stills, multi-frame loops and wrapped video."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import BinaryIO, cast

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import iter_pixels
from pydicom.uid import UID, JPEGBaseline8Bit, MPEGTransferSyntaxes

from umbo.arrays import Floats, Rgb
from umbo.media import limits
from umbo.media.base import Media, Still
from umbo.media.colour import profile_to_srgb
from umbo.media.dicom_deflate import check_inflated_size
from umbo.media.dicom_display import to_rgb
from umbo.media.dicom_jpeg import Decode, Jpegs, is_colour_jpeg
from umbo.media.errors import DAMAGED, MediaError
from umbo.media.frame import Frame
from umbo.media.geometry import Size, resized
from umbo.media.thinning import DEFAULT_FRAME_S, Thinner


def open_dicom(file: BinaryIO) -> Media:
    check_inflated_size(file)
    header = dcmread(file, stop_before_pixels=True)
    if "Rows" not in header:
        raise MediaError("The DICOM file holds no picture: it is a report or an index, or it is truncated.")
    syntax = header.file_meta.TransferSyntaxUID
    count = header.get("NumberOfFrames") or 1
    if not isinstance(syntax, UID) or not all(isinstance(number, int) for number in (count, *_size(header))):
        raise MediaError(DAMAGED)
    if syntax in MPEGTransferSyntaxes:
        from umbo.media.dicom_video import open_wrapped_video

        return open_wrapped_video(file)
    _check_decodable(syntax)
    limits.check_pixels(*_size(header), limits.MAX_CLIP_PIXELS if count > 1 else limits.MAX_PHOTO_PIXELS)
    limits.check_length(0, count)
    if syntax == JPEGBaseline8Bit and not is_colour_jpeg(header):
        Jpegs(file, header, count).check()  # pydicom would pass over damage
    pictures = Jpegs(file, header, count) if is_colour_jpeg(header) else _Arrays(file, header, count)
    last = pictures.last()  # a truncated file fails here, not minutes later
    return _Loop(pictures, header, count) if count > 1 else Still(_frame(last, header, 0.0))


class _Arrays:
    """The frames as pydicom decodes them."""

    def __init__(self, file: BinaryIO, header: Dataset, count: int) -> None:
        self._header, self._count = header, count
        file.seek(0)
        # A deflated file cannot be read a frame at a time.
        self._source = dcmread(file) if header.file_meta.TransferSyntaxUID.is_deflated else file

    def at(self, indices: list[int]) -> Generator[Decode, None, None]:
        decoded = iter_pixels(self._source, indices=None if len(indices) == self._count else indices)
        with closing(cast(Generator[Floats, None, None], decoded)):
            yield from map(self._decoder_of, decoded)

    def last(self) -> Decode:
        with closing(self.at([self._count - 1])) as only:
            return next(only)

    def _decoder_of(self, values: Floats) -> Decode:
        return lambda _: to_rgb(values, self._header)


class _Loop(Media):
    def __init__(self, pictures: Jpegs | _Arrays, header: Dataset, count: int) -> None:
        self._pictures = pictures
        self._header = header
        self._times_s, duration_s = _timing(header, count)
        limits.check_length(duration_s)
        super().__init__(*_size(header), is_clip=True, duration_s=duration_s)

    def _frames(self, per_second: float | None) -> Iterator[Frame]:
        thinner = Thinner(per_second)
        kept = [index for index, time_s in enumerate(self._times_s) if thinner.accepts(time_s)]
        # pydicom's generator rewinds the file as it ends, so it must end before the file is closed.
        decoders = self.resources.enter_context(closing(self._pictures.at(kept)))
        for index, decode in zip(kept, decoders, strict=False):
            yield _frame(decode, self._header, float(self._times_s[index]))


def _check_decodable(syntax: UID) -> None:
    try:
        is_decodable = get_decoder(syntax).is_available
    except NotImplementedError:
        is_decodable = False
    if not is_decodable:
        raise MediaError(
            f"The DICOM file is compressed as {syntax.name}, which Umbo cannot decode. "
            "Export it uncompressed or as baseline JPEG."
        )


def _size(header: Dataset) -> Size:
    return header.Columns, header.Rows


def _timing(header: Dataset, count: int) -> tuple[Floats, float]:
    """Each frame's start, and the whole length, in seconds."""
    steps_s = np.atleast_1d(np.array(header.get("FrameTimeVector") or [], dtype=float)).clip(min=0) / 1000
    if len(steps_s) == count and steps_s[1:].any():
        times_s = steps_s.cumsum() - steps_s[0]
        return times_s, float(times_s[-1] + steps_s[-1])
    rate = header.get("CineRate") or header.get("RecommendedDisplayFrameRate")
    step_s = abs(float(header.get("FrameTime") or 0) / 1000 or (1 / rate if rate else DEFAULT_FRAME_S))
    return np.arange(count) * step_s, count * step_s


def _frame(decode: Decode, header: Dataset, time_s: float) -> Frame:
    def render(size: Size) -> Rgb:
        return profile_to_srgb(resized(decode(size), size), header.get("ICCProfile"))

    return Frame(render, _size(header), time_s=time_s)

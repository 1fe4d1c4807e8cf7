"""DICOM stills, multi-frame loops and wrapped video."""

from collections.abc import Generator, Iterator
from typing import BinaryIO, cast

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import iter_pixels
from pydicom.uid import UID, MPEGTransferSyntaxes

from umbo.arrays import Floats, Rgb
from umbo.media import limits
from umbo.media.base import Media, Still
from umbo.media.colour import profile_to_srgb
from umbo.media.dicom_deflate import check_inflated_size
from umbo.media.dicom_display import displayed_size, to_rgb
from umbo.media.errors import MediaError
from umbo.media.frame import Frame
from umbo.media.geometry import Size, resized
from umbo.media.thinning import DEFAULT_FRAME_S, Thinner


def open_dicom(file: BinaryIO) -> Media:
    check_inflated_size(file)
    header = dcmread(file, stop_before_pixels=True)
    if "Rows" not in header:
        raise MediaError("The DICOM file holds no picture: it is a report or an index, or it is truncated.")
    syntax = header.file_meta.TransferSyntaxUID
    if syntax in MPEGTransferSyntaxes:
        from umbo.media.dicom_video import open_wrapped_video

        return open_wrapped_video(file)
    _check_decodable(syntax)
    count = int(header.get("NumberOfFrames") or 1)
    for width, height in ((header.Columns, header.Rows), displayed_size(header)):
        limits.check_pixels(width, height, limits.MAX_CLIP_PIXELS if count > 1 else limits.MAX_PHOTO_PIXELS)
    limits.check_length(0, count)
    source: BinaryIO | Dataset = file
    if syntax.is_deflated:  # cannot be read a frame at a time
        file.seek(0)
        source = dcmread(file)
    if count > 1:
        return _Loop(source, header, count)
    return Still(_frame(next(iter_pixels(source)), header, 0.0))


class _Loop(Media):
    def __init__(self, source: BinaryIO | Dataset, header: Dataset, count: int) -> None:
        self._source = source
        self._header = header
        self._times_s, duration_s = _timing(header, count)
        limits.check_length(duration_s)
        next(iter_pixels(source, indices=[count - 1]))  # a truncated file fails here, not minutes later
        super().__init__(*displayed_size(header), is_clip=True, duration_s=duration_s)

    def _frames(self, per_second: float | None) -> Iterator[Frame]:
        thinner = Thinner(per_second)
        kept = [index for index, time_s in enumerate(self._times_s) if thinner.accepts(time_s)]
        decoded = iter_pixels(self._source, indices=None if len(kept) == len(self._times_s) else kept)
        # pydicom's generator rewinds the file as it ends, so it must end before the file is closed.
        self.resources.callback(cast(Generator[Floats, None, None], decoded).close)
        for index, values in zip(kept, decoded, strict=False):
            yield _frame(values, self._header, float(self._times_s[index]))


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


def _timing(header: Dataset, count: int) -> tuple[Floats, float]:
    """Each frame's start, and the whole length, in seconds."""
    steps_s = np.atleast_1d(np.array(header.get("FrameTimeVector") or [], dtype=float)).clip(min=0) / 1000
    if len(steps_s) == count and steps_s[1:].any():
        times_s = steps_s.cumsum() - steps_s[0]
        return times_s, float(times_s[-1] + steps_s[-1])
    rate = header.get("CineRate") or header.get("RecommendedDisplayFrameRate")
    step_s = abs(float(header.get("FrameTime") or 0) / 1000 or (1 / rate if rate else DEFAULT_FRAME_S))
    return np.arange(count) * step_s, count * step_s


def _frame(values: Floats, header: Dataset, time_s: float) -> Frame:
    def render(size: Size) -> Rgb:
        return profile_to_srgb(resized(to_rgb(values, header), size), header.get("ICCProfile"))

    return Frame(render, displayed_size(header), time_s=time_s)

"""The MPEG, H.264 or HEVC clip that an endoscopy system wraps in DICOM."""

import io
import os
from bisect import bisect_right
from itertools import accumulate
from typing import Any, BinaryIO

from pydicom.encaps import parse_basic_offsets, parse_fragments

from umbo.io.media.dicom import ELEMENT_HEADER_BYTES
from umbo.io.media.errors import DAMAGED, TRUNCATED, MediaError
from umbo.io.media.formats import HEAD_BYTES, ClipFormat, format_of
from umbo.io.media.frame import Media
from umbo.io.media.video import Video
from umbo.language import gettext

_ITEM_HEADER_BYTES = 8


def open_wrapped_video(file: BinaryIO) -> Media:
    """`file` stands at its Pixel Data element."""
    file.seek(ELEMENT_HEADER_BYTES, os.SEEK_CUR)
    parse_basic_offsets(file)
    clip = io.BufferedReader(_Fragments(file, parse_fragments(file)[1]))
    kind = format_of(clip.read(HEAD_BYTES))
    if not isinstance(kind, ClipFormat):
        raise MediaError(gettext(DAMAGED))
    return Video(clip, kind)


class _Fragments(io.RawIOBase):
    """The fragments of the pixel data, read in place as one file."""

    def __init__(self, file: BinaryIO, item_offsets: list[int]) -> None:
        self._file = file
        self._offsets = [offset + _ITEM_HEADER_BYTES for offset in item_offsets]
        lengths = []
        for offset in self._offsets:
            file.seek(offset - 4)
            lengths.append(int.from_bytes(file.read(4), "little"))
        if self._offsets[-1] + lengths[-1] > file.seek(0, os.SEEK_END):
            raise MediaError(gettext(TRUNCATED))
        self._starts = [0, *accumulate(lengths)]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._starts[-1])[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = bisect_right(self._starts, self._position) - 1
        if index == len(self._offsets):
            return 0
        self._file.seek(self._offsets[index] + self._position - self._starts[index])
        data = self._file.read(min(len(buffer), self._starts[index + 1] - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

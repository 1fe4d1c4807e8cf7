"""DICOM's usual colour JPEG, decoded as any JPEG is.

pydicom converts the colours of a stream with Adobe's marker twice, and always decodes at full size.
"""

import os
from collections.abc import Callable, Generator
from functools import partial
from io import BytesIO
from typing import BinaryIO, TypeAlias

from PIL.JpegImagePlugin import JpegImageFile
from pydicom import Dataset
from pydicom.encaps import generate_frames, get_frame
from pydicom.uid import JPEGBaseline8Bit

from umbo.arrays import Rgb
from umbo.media.errors import DAMAGED, MediaError
from umbo.media.geometry import Size
from umbo.media.jpeg import decode_jpeg, reduction_for

ELEMENT_HEADER_BYTES = 12

Decode: TypeAlias = Callable[[Size], Rgb]
"""Gives one frame's pixels, which may be reduced as far as that size."""


def is_colour_jpeg(header: Dataset) -> bool:
    """With RGB in the header, only the header may say that the stream is not YCbCr. That is left to pydicom."""
    is_ybr = header.get("PhotometricInterpretation") in ("YBR_FULL", "YBR_FULL_422")
    return is_ybr and header.file_meta.TransferSyntaxUID == JPEGBaseline8Bit


class Jpegs:
    """The frames of a file that stands at its Pixel Data element."""

    def __init__(self, file: BinaryIO, header: Dataset, count: int) -> None:
        self._file, self._count = file, count
        self._start = file.seek(ELEMENT_HEADER_BYTES, os.SEEK_CUR)
        self._stored_size = header.Columns, header.Rows

    def at(self, indices: list[int]) -> Generator[Decode, None, None]:
        """In one pass: without a table of offsets, a search for each frame would walk the whole file."""
        self._file.seek(self._start)
        wanted = set(indices)
        for index, jpeg in enumerate(generate_frames(self._file, number_of_frames=self._count)):
            if index in wanted:
                yield partial(self._decode, jpeg)

    def check(self) -> None:
        for decode in self.at(list(range(self._count))):
            decode((1, 1))

    def last(self) -> Decode:
        self._file.seek(self._start)
        decode = partial(self._decode, get_frame(self._file, self._count - 1, number_of_frames=self._count))
        decode((1, 1))  # only decoding shows a cut
        return decode

    def _decode(self, jpeg: bytes, at_least: Size) -> Rgb:
        if JpegImageFile(BytesIO(jpeg)).size != self._stored_size:  # the limits were checked on the header
            raise MediaError(DAMAGED)
        return decode_jpeg(jpeg, self._stored_size, reduction_for(self._stored_size, at_least))

"""Whether a file is as long as its own structure says. FFmpeg reads a cut or overlong clip without complaint."""

import os
import re
import struct
from collections.abc import Callable
from typing import BinaryIO

from umbo.media.errors import TRUNCATED, MediaError
from umbo.media.formats import ClipFormat, Format, PictureFormat, format_of

_MAX_PARTS = 500_000  # bounds the walk through a file of tiny parts
_FILE_START = re.compile(rb"....ftyp|RIFF....(AVI |WEBP)", re.DOTALL)  # decoders stop before a second one


def check_complete(file: BinaryIO, kind: Format) -> None:
    size = file.seek(0, os.SEEK_END)
    if kind is ClipFormat.TRANSPORT_STREAM:
        is_cut = size % 188 != 0 and size % 192 != 0  # plain and AVCHD packets
    else:
        is_cut = kind in _STEPS and _last_part_end(file, size, kind) > size
    if is_cut:
        raise MediaError(TRUNCATED)
    file.seek(0)


def _last_part_end(file: BinaryIO, size: int, kind: Format) -> int:
    """Hop from header to header. A step of 0 means that the rest of the file cannot be judged."""
    position = 0
    for _ in range(_MAX_PARTS):
        file.seek(position)
        header = file.read(16)
        if position and format_of(header) is kind and _FILE_START.match(header):
            raise MediaError("The file holds several files end to end. Give each of them alone.")
        position += (step := _STEPS[kind](header.ljust(16, b"\0")))
        if step == 0 or position >= size:
            break
    return position


def _box_step(header: bytes) -> int:
    length, name, long_length = struct.unpack(">I4sQ", header)
    # Phones append data of their own, which is no box.
    if name not in (b"ftyp", b"free", b"mdat", b"meta", b"moof", b"moov", b"sidx", b"skip", b"uuid", b"wide"):
        return 0
    return long_length if length == 1 else length


def _riff_step(header: bytes) -> int:
    name, length = struct.unpack_from("<4sI", header)
    return 8 + length if name == b"RIFF" and length != 0xFFFFFFFF else 0


def _matroska_step(header: bytes) -> int:
    name_bytes = 9 - header[0].bit_length()
    length_bytes = 9 - header[name_bytes].bit_length()
    if name_bytes > 4 or length_bytes > 8:
        return 0
    start = name_bytes + length_bytes
    unknown = (1 << 7 * length_bytes) - 1
    length = int.from_bytes(header[name_bytes:start]) & unknown
    # A browser leaves the length of outer elements unknown: step into them.
    return start if length == unknown else start + length


_STEPS: dict[Format, Callable[[bytes], int]] = {
    ClipFormat.AVI: _riff_step,
    ClipFormat.MATROSKA: _matroska_step,
    ClipFormat.MP4: _box_step,
    PictureFormat.AVIF: _box_step,
    PictureFormat.HEIF: _box_step,
    PictureFormat.WEBP: _riff_step,
}

"""Tell a file's format from its first bytes, and whether it is as long as its own structure says."""

import os
import re
import struct
from collections.abc import Callable
from enum import StrEnum
from typing import BinaryIO

from umbo.io.media.errors import TRUNCATED, MediaError
from umbo.language import gettext

HEAD_BYTES = 1024

MEDIA_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".png"}
    | {".tif", ".tiff", ".webp", ".dcm", ".dicom"}
    | {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv"}
    | {".asf", ".dv", ".h264", ".h265", ".hevc", ".ivf", ".m1v", ".m2t", ".m2v", ".mjpeg", ".mjpg", ".mxf"}
    | {".vob", ".webm", ".wmv", ".y4m"}
)


_MAX_PARTS = 500_000  # bounds the walk through a file of tiny parts
_FILE_START = re.compile(rb"....ftyp|RIFF....(AVI |WEBP)", re.DOTALL)  # decoders stop before a second one


class PictureFormat(StrEnum):
    AVIF = "avif"
    BMP = "bmp"
    GIF = "gif"
    HEIF = "heif"
    JPEG = "jpeg"
    PNG = "png"
    TIFF = "tiff"
    WEBP = "webp"


class ClipFormat(StrEnum):
    """The only FFmpeg demuxers in use, by their names. None of them opens another file or an address."""

    ASF = "asf"
    AVI = "avi"
    DV = "dv"
    FLV = "flv"
    H264 = "h264"
    HEVC = "hevc"
    IVF = "ivf"
    MATROSKA = "matroska"
    MOTION_JPEG = "mjpeg"
    MP4 = "mov"
    MPEG2 = "mpegvideo"
    MPEG4 = "m4v"
    MULTIPART_JPEG = "mpjpeg"
    MXF = "mxf"
    OGG = "ogg"
    PROGRAM_STREAM = "mpeg"
    TRANSPORT_STREAM = "mpegts"
    Y4M = "yuv4mpegpipe"


class OtherFormat(StrEnum):
    AUDIO = "audio"
    DICOM = "dicom"
    DICOM_INDEX = "dicomdir"


Format = PictureFormat | ClipFormat | OtherFormat

# The first match wins: a DICOM preamble may look like TIFF, and HEIF shares its boxes with MP4.
_SIGNATURES: dict[Format, bytes] = {
    OtherFormat.DICOM_INDEX: rb".{128}DICM.{0,64}1\.2\.840\.10008\.1\.3\.10",
    OtherFormat.DICOM: rb".{128}DICM",
    PictureFormat.JPEG: rb"\xff\xd8\xff",
    PictureFormat.PNG: rb"\x89PNG",
    PictureFormat.WEBP: rb"RIFF....WEBP",
    PictureFormat.GIF: rb"GIF8[79]a",
    PictureFormat.TIFF: rb"II[*+]\x00|MM\x00[*+]",
    PictureFormat.BMP: rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    PictureFormat.AVIF: rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avif)",
    PictureFormat.HEIF: rb"....ftyp(he[iv][cxms]|m[is]f1)",
    OtherFormat.AUDIO: rb"RIFF....WAVE|ID3[\x02-\x04]|fLaC|#!AMR|....ftypM4[AB] |\xff[\xf1\xf3\xf9\xfb]",
    ClipFormat.MP4: rb"....(ftyp|moov)|\x00...(free|skip|wide)|....mdat",
    ClipFormat.AVI: rb"RIFF....AVI",
    ClipFormat.MATROSKA: rb"\x1a\x45\xdf\xa3",
    ClipFormat.TRANSPORT_STREAM: rb"(G[\x00-\x5f].{186}){4}|(....G[\x00-\x5f].{186}){4}",
    ClipFormat.PROGRAM_STREAM: rb"\x00\x00\x01\xba",
    ClipFormat.ASF: rb"\x30\x26\xb2\x75\x8e\x66",
    ClipFormat.FLV: rb"FLV\x01",
    ClipFormat.OGG: rb"OggS.{24}\x80theora",
    ClipFormat.H264: rb"\x00\x00\x00\x01[\x09\x27\x47\x67]",
    ClipFormat.HEVC: rb"\x00\x00\x00\x01[\x40\x46]\x01",
    ClipFormat.MPEG2: rb"\x00\x00\x01\xb3",
    ClipFormat.MPEG4: rb"\x00\x00\x01\xb0.\x00\x00\x01",
    ClipFormat.DV: rb"\x1f\x07\x00[\x3f\xbf]",
    ClipFormat.MXF: rb"\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02\x01\x01\x02",
    ClipFormat.MULTIPART_JPEG: rb"(\r\n)?--[ -~]{1,72}\r\n([ -~]+\r\n){1,8}\r\n\xff\xd8\xff",
    ClipFormat.IVF: rb"DKIF\x00\x00",
    ClipFormat.Y4M: rb"YUV4MPEG2 ",
}
_PATTERNS = {kind: re.compile(signature, re.DOTALL) for kind, signature in _SIGNATURES.items()}


def format_of(head: bytes) -> Format | None:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.match(head)), None)


def check_complete(file: BinaryIO, kind: Format) -> None:
    size = file.seek(0, os.SEEK_END)
    if kind is ClipFormat.TRANSPORT_STREAM:
        is_cut = size % 188 != 0 and size % 192 != 0  # plain and AVCHD packets
    else:
        is_cut = kind in _STEPS and _last_part_end(file, size, kind) > size
    if is_cut:
        raise MediaError(gettext(TRUNCATED))
    file.seek(0)


def _last_part_end(file: BinaryIO, size: int, kind: Format) -> int:
    """Hop from header to header. A step of 0 means that the rest of the file cannot be judged."""
    position = 0
    for _ in range(_MAX_PARTS):
        file.seek(position)
        header = file.read(16)
        if position and format_of(header) is kind and _FILE_START.match(header):
            raise MediaError(gettext("The file holds several files end to end. Give each of them alone."))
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

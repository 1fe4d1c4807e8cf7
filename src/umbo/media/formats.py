"""Telling a file's format from its first bytes."""

import re
from enum import StrEnum

HEAD_BYTES = 1024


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

MEDIA_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".png"}
    | {".tif", ".tiff", ".webp", ".dcm", ".dicom"}
    | {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv"}
    | {".asf", ".dv", ".h264", ".h265", ".hevc", ".ivf", ".m1v", ".m2t", ".m2v", ".mjpeg", ".mjpg", ".mxf"}
    | {".vob", ".webm", ".wmv", ".y4m"}
)


def format_of(head: bytes) -> Format | None:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.match(head)), None)

"""JPEG, decoded strictly. Pillow hides libjpeg's warnings, and so shows a damaged picture as if it were whole."""

import re
import struct
from io import BytesIO

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from umbo.arrays import Rgb
from umbo.io.media.colour import flattened
from umbo.io.media.errors import DAMAGED, TRUNCATED, MediaError
from umbo.io.media.frame import Size
from umbo.language import gettext

_NEXT_PICTURE = re.compile(rb"\xff\xd9[\0\xff\r\n]*\xff\xd8\xff")
_LOST_DATA = re.compile("premature end of data|bad Huffman|bad arithmetic|instead of RST|Inconsistent progression")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd([0-79])")
_PADDING_BYTES = 16  # webcams fill up to a whole word or block, with anything


def reduction_for(stored: Size, wanted: Size) -> int:
    """JPEG decodes straight to a half, a quarter or an eighth."""
    room = min(stored[0] // wanted[0], stored[1] // wanted[1])
    return next((factor for factor in (8, 4, 2) if factor <= room), 1)


def decode_jpeg(data: bytes, stored: Size, reduction: int) -> Rgb:
    """Raises `MediaError` if part of the picture is lost."""
    width, height = (-(-side // reduction) for side in stored)
    try:
        pixels = simplejpeg.decode_jpeg(data, min_width=width, min_height=height, strict=True)
        if simplejpeg.decode_jpeg_header(data)[2] not in ("CMYK", "YCCK"):  # inks need their profile
            return pixels
    except ValueError as warning:
        _check_harmless(str(warning), data)
    image = JpegImageFile(BytesIO(data))
    image.draft(None, (max(1, stored[0] // reduction), max(1, stored[1] // reduction)))
    return np.asarray(flattened(image))


def is_motion_jpeg(data: bytes) -> bool:
    """Whether another picture of the same size follows at once. What a camera appends to a photo is no clip."""
    header = JpegImageFile(file := BytesIO(data))
    scan = file.tell()
    size_entry = struct.pack(">HBHHB", 8 + 3 * header.layers, 8, header.height, header.width, header.layers)
    if "mp" in header.info or data.find(size_entry, scan) < 0:
        return False
    return _NEXT_PICTURE.search(data, scan, data.find(size_entry, scan)) is not None


def _check_harmless(warning: str, data: bytes) -> None:
    if "Premature end of JPEG file" in warning:
        raise MediaError(gettext(TRUNCATED))
    if _LOST_DATA.search(warning) or _leaves_picture_data(warning, data) or _fails_in_ffmpeg(data):
        raise MediaError(gettext(DAMAGED))


def _leaves_picture_data(warning: str, data: bytes) -> bool:
    """A decoder that damage has put out of step may finish early. Long padding is told by being all one value."""
    if not (found := _LEFT_OVER.search(warning)) or (count := int(found[1])) <= _PADDING_BYTES:
        return False
    marker = bytes([0xFF, 0xD0 + int(found[2])])
    return not any(filler * count + marker in data for filler in (b"\0", b" ", b"\xaa", b"\x55"))


def _fails_in_ffmpeg(data: bytes) -> bool:
    """libjpeg stops at its first warning, so a harmless one would hide damage further on. FFmpeg passes those by."""
    import av

    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode"}
    try:
        decoder.decode(av.Packet(data))
    except av.FFmpegError as error:
        return isinstance(error, av.InvalidDataError)  # and not a rare variant that it lacks
    return False

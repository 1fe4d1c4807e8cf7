"""Decoded video pictures as frames: square pixels, upright, progressive and sRGB."""

import struct
from functools import lru_cache, partial
from threading import Lock

import av
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from umbo.arrays import Rgb
from umbo.media import limits
from umbo.media.frame import Frame
from umbo.media.geometry import UPRIGHT, Orientation, Size, resized
from umbo.media.hdr import needs_mapping, signal_to_srgb

_UNSPECIFIED_MATRIX = 2
_HD_CODECS, _HD_WIDTH = ("h264", "hevc", "mpeg2video"), 1280
# Without the two flags, swscale halves the colour resolution and darkens by a level or two.
_SCALING = Interpolation.AREA | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
# At a picture's own height, the area filter turns 16-bit RGB magenta. This one takes twice as long.
_DEEP_SCALING = Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND


class FrameMaker:
    """What one recording's frames share. It holds no reference to the file."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame, pixel_aspect: av.AVRational) -> None:
        self._pixel_aspect = float(pixel_aspect or 1)
        self._orientation = _orientation(first)
        # Players take untagged HD for BT.709; swscale takes everything untagged for BT.601.
        is_hd = stream.codec_context.name in _HD_CODECS and max(first.width, first.height) >= _HD_WIDTH
        self._untagged_matrix = Colorspace.ITU709 if is_hd else None
        # A scaler is costly to set up, so each size keeps its own.
        self._scaler_for = lru_cache(maxsize=4)(lambda _size: VideoReformatter())
        self._scaling = Lock()

    def make(self, picture: av.VideoFrame, time_s: float, recording: int) -> Frame:
        size = round(picture.width * self._pixel_aspect), picture.height
        limits.check_pixels(*size, limits.MAX_CLIP_PIXELS)
        render = partial(self._render, picture)
        return Frame(render, size, orientation=self._orientation, time_s=time_s, recording=recording)

    def _render(self, picture: av.VideoFrame, size: Size) -> Rgb:
        width, height = size
        rows = picture.height if picture.interlaced_frame else height
        signal = picture.color_trc, picture.color_primaries
        is_deep = needs_mapping(*signal)
        with self._scaling:
            scaled = self._scaler_for(size).reformat(
                picture,
                width=width,
                height=rows,
                format="rgb48le" if is_deep else "rgb24",
                src_colorspace=self._untagged_matrix if picture.colorspace == _UNSPECIFIED_MATRIX else None,
                interpolation=_DEEP_SCALING if is_deep and rows == picture.height else _SCALING,
                threads=1,
            )
        pixels: Rgb = scaled.to_ndarray()
        if picture.interlaced_frame:
            pixels = resized(pixels[::2], size)  # one field is one moment, so nothing is combed
        if is_deep:
            return signal_to_srgb(pixels, *signal)
        return pixels.copy() if scaled is picture else pixels


def _orientation(picture: av.VideoFrame) -> Orientation:
    """The display matrix sends a stored (x, y) to (ax + cy, bx + dy)."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return UPRIGHT
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    if abs(b) > abs(a):
        return Orientation(transpose=True, mirror=c < 0, upside_down=b < 0)
    return Orientation(mirror=a < 0, upside_down=d < 0)

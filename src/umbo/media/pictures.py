"""Photos and animations, through Pillow."""

import struct
from collections.abc import Iterator
from importlib import import_module
from io import BytesIO
from itertools import islice

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from umbo.arrays import Rgb
from umbo.media import limits
from umbo.media.base import Media, Still
from umbo.media.colour import flattened, profile_to_srgb
from umbo.media.errors import TRUNCATED, MediaError
from umbo.media.formats import PictureFormat
from umbo.media.frame import Frame
from umbo.media.geometry import UPRIGHT, Orientation, Size, resized
from umbo.media.hdr import needs_mapping, signal_to_srgb
from umbo.media.thinning import Thinner

# Used directly: `Image.open` refuses a 200-megapixel photo unless a process-wide setting is changed.
_DECODERS = {
    PictureFormat.AVIF: ("PIL.AvifImagePlugin", "AvifImageFile"),
    PictureFormat.BMP: ("PIL.BmpImagePlugin", "BmpImageFile"),
    PictureFormat.GIF: ("PIL.GifImagePlugin", "GifImageFile"),
    PictureFormat.HEIF: ("pi_heif", "HeifImageFile"),
    PictureFormat.JPEG: ("PIL.JpegImagePlugin", "JpegImageFile"),
    PictureFormat.PNG: ("PIL.PngImagePlugin", "PngImageFile"),
    PictureFormat.TIFF: ("PIL.TiffImagePlugin", "TiffImageFile"),
    PictureFormat.WEBP: ("PIL.WebPImagePlugin", "WebPImageFile"),
}
_TURNED_BY_DECODER = (PictureFormat.HEIF, PictureFormat.TIFF)
_MAY_BE_ANIMATED = (PictureFormat.AVIF, PictureFormat.GIF, PictureFormat.PNG, PictureFormat.WEBP)
_EXIF_ORIENTATIONS = {
    2: Orientation(mirror=True),
    3: Orientation(mirror=True, upside_down=True),
    4: Orientation(upside_down=True),
    5: Orientation(transpose=True),
    6: Orientation(transpose=True, mirror=True),
    7: Orientation(transpose=True, mirror=True, upside_down=True),
    8: Orientation(transpose=True, upside_down=True),
}
_PNG_EXIF_MARKS = (b"eXIf", b"Raw profile type exif")
_KEPT_PIXELS = 16_000_000  # a larger picture is decoded again rather than held
_DEFAULT_DELAY_MS = 100  # as in browsers


def open_picture(data: bytes, kind: PictureFormat) -> Media:
    image = _read_header(data, kind)
    limits.check_pixels(*image.size, limits.MAX_PHOTO_PIXELS)
    orientation = UPRIGHT if kind in _TURNED_BY_DECODER else _exif_orientation(image, data)
    if kind in _MAY_BE_ANIMATED and getattr(image, "is_animated", False):
        if kind is PictureFormat.GIF and not data.rstrip(b"\0").endswith(b";"):
            raise MediaError(TRUNCATED)
        return _Animation(image, orientation)
    return Still(Frame(_Photo(data, kind, image).render, image.size, orientation=orientation))


def _read_header(data: bytes, kind: PictureFormat) -> Image.Image:
    module, name = _DECODERS[kind]
    return getattr(import_module(module), name)(BytesIO(data))


def _exif_orientation(image: Image.Image, data: bytes) -> Orientation:
    try:
        if image.format == "PNG" and "exif" not in image.info and any(mark in data for mark in _PNG_EXIF_MARKS):
            # It may follow the pixels, and Pillow finds it only by decoding them.
            image = _read_header(data, PictureFormat.PNG)
            image.load()
        # The base method reads what is known so far; PNG's own decodes every picture that has no EXIF.
        return _EXIF_ORIENTATIONS.get(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1), UPRIGHT)
    except (SyntaxError, ValueError, OSError, struct.error):
        return UPRIGHT  # broken metadata does not spoil the pixels


class _Photo:
    """A photo's bytes and its latest decoding, which serves every size that needs the same reduction."""

    def __init__(self, data: bytes, kind: PictureFormat, header: Image.Image) -> None:
        self._data = data
        self._kind = kind
        self._size = header.size
        self._profile = header.info.get("icc_profile")
        tags = header.info.get("nclx_profile") or {}
        self._signal = tags.get("transfer_characteristics", 0), tags.get("color_primaries", 0)
        self._unread = [header]
        self._latest: tuple[int, Rgb] | None = None

    def render(self, size: Size) -> Rgb:
        pixels = resized(self._decoded(self._reduction(size)), size)
        if self._profile:
            return profile_to_srgb(pixels, self._profile)
        return signal_to_srgb(pixels, *self._signal) if needs_mapping(*self._signal) else pixels

    def _reduction(self, size: Size) -> int:
        """JPEG decodes straight to a half, a quarter or an eighth."""
        if self._kind is not PictureFormat.JPEG:
            return 1
        room = min(self._size[0] // size[0], self._size[1] // size[1])
        return next(factor for factor in (8, 4, 2, 1) if factor <= room)

    def _decoded(self, reduction: int) -> Rgb:
        if (latest := self._latest) and latest[0] == reduction:
            return latest[1]
        image = self._unread.pop() if self._unread else _read_header(self._data, self._kind)
        if reduction > 1:
            image.draft(None, (image.width // reduction, image.height // reduction))
        pixels = np.asarray(flattened(image))
        if image.width * image.height <= _KEPT_PIXELS:
            self._latest = reduction, pixels
        return pixels


class _Animation(Media):
    """An animated GIF, WebP, PNG or AVIF. Its length is known only once it has been read."""

    def __init__(self, image: Image.Image, orientation: Orientation) -> None:
        limits.check_pixels(*image.size, limits.MAX_CLIP_PIXELS)
        super().__init__(*orientation.turn_size(image.size), is_clip=True)
        self._image = image
        # An animated PNG may begin with a stand-in for viewers that cannot play it.
        self._first = int(bool(image.info.get("default_image")))
        self._orientation = orientation

    def _frames(self, per_second: float | None) -> Iterator[Frame]:
        thinner, time_ms = Thinner(per_second), 0.0
        for count, image in enumerate(islice(ImageSequence.Iterator(self._image), self._first, None), start=1):
            limits.check_length(time_ms / 1000, count)
            limits.check_pixels(*image.size, limits.MAX_CLIP_PIXELS)
            image.load()
            if thinner.accepts(time_ms / 1000):
                yield self._frame(image.copy(), time_ms / 1000)
            time_ms += image.info.get("duration") or _DEFAULT_DELAY_MS

    def _frame(self, image: Image.Image, time_s: float) -> Frame:
        def render(size: Size) -> Rgb:
            return profile_to_srgb(resized(np.asarray(flattened(image)), size), image.info.get("icc_profile"))

        return Frame(render, image.size, orientation=self._orientation, time_s=time_s)

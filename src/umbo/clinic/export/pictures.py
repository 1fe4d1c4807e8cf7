"""A record's pictures. They were encoded from upright pixels, so they carry no metadata."""

from pathlib import Path

import numpy as np

from umbo.arrays import Rgb
from umbo.clinic.records import StorageError
from umbo.core.imaging.field import Field, find_field
from umbo.io.media import decode_picture
from umbo.language import gettext

_MARGIN = 1.04  # of the field's radius


def stored_jpeg(picture: Path) -> bytes:
    try:
        return picture.read_bytes()
    except OSError as error:
        raise StorageError(
            gettext(
                'The picture "%(path)s" cannot be read: %(cause)s. Restore a backup.',
                path=picture,
                cause=error.strerror,
            )
        ) from error


def close_up(picture: Path, longest_side: int) -> Rgb:
    """Without the empty margin around the speculum's opening."""
    pixels = decode_picture(stored_jpeg(picture)).rgb(longest_side)
    return around_field(pixels, find_field(pixels))


def around_field(pixels: Rgb, field: Field) -> Rgb:
    if not field.has_rim:
        return pixels
    circle = field.circle.scaled(max(pixels.shape[:2]))
    rows, columns = (
        slice(max(0, round(centre - _MARGIN * circle.radius)), round(centre + _MARGIN * circle.radius))
        for centre in (circle.y, circle.x)
    )
    return np.ascontiguousarray(pixels[rows, columns])


def field_alone(picture: Path) -> Rgb:
    """Black outside the field, where cameras write names and dates."""
    pixels = decode_picture(stored_jpeg(picture)).rgb()
    return outside_blackened(pixels, find_field(pixels))


def outside_blackened(pixels: Rgb, field: Field) -> Rgb:
    height, width = pixels.shape[:2]
    down, across = (axis / max(height, width) for axis in np.ogrid[:height, :width])
    left, top, right, bottom = field.box
    inside = ((across >= left) & (across <= right)) & ((down >= top) & (down <= bottom))
    if field.has_rim:
        inside &= np.hypot(across - field.circle.x, down - field.circle.y) <= field.circle.radius
    return pixels * inside[..., None]

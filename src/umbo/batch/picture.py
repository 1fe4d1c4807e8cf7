"""The pictures that `--out` saves for a reading."""

from pathlib import Path

import numpy as np

from umbo.arrays import Rgb
from umbo.batch.layout import PICTURES
from umbo.batch.naming import picture_name
from umbo.batch.private import private_file
from umbo.media import Frame
from umbo.media.encoding import as_jpeg
from umbo.reading.outline import draw_outline
from umbo.reading.reading import Reading
from umbo.tympanometry.tympanogram import Tympanogram

_SIDE = 1280
_GAP = 8


def with_picture(reading: Reading, best: Frame, folder: Path) -> Reading:
    name = _saved(as_jpeg(side_by_side(best, reading)), reading.source, "jpg", folder)
    return reading.model_copy(update={"picture": name})


def with_plot(reading: Reading, tympanogram: Tympanogram, folder: Path) -> Reading:
    from umbo.tympanometry.plot import plot_png  # Matplotlib is slow to import

    name = _saved(plot_png(tympanogram, reading.age_months), tympanogram.source, "png", folder)
    return reading.model_copy(update={"plot": name})


def has_its_pictures(reading: Reading, folder: Path) -> bool:
    """A power cut can leave a picture empty."""
    return all(_size(folder / name) for name in (reading.picture, reading.plot) if name)


def side_by_side(frame: Frame, reading: Reading) -> Rgb:
    """The best frame, untouched, beside the same frame with its outline."""
    plain = frame.rgb(_SIDE)
    if reading.outline is None or reading.width is None:
        return plain
    outlined = draw_outline(plain, reading.outline, frame_width=reading.width)
    return np.hstack([plain, np.zeros((len(plain), _GAP, 3), np.uint8), outlined])


def _saved(picture: bytes, source: str, suffix: str, folder: Path) -> str:
    name = f"{PICTURES}/{picture_name(picture, source, suffix)}"
    if _size(folder / name) != len(picture):  # a kill must not spoil the picture of an earlier reading
        private_file(folder / name).write_bytes(picture)
    return name


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0

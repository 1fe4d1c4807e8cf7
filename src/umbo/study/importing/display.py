"""The copies that participants see: the otoscope's field alone, without metadata, sound or text."""

from collections.abc import Iterator
from pathlib import Path

from umbo.arrays import Rgb
from umbo.export.burnt_in_text import clip_without_text, without_text
from umbo.media import Frame, open_media
from umbo.media.clip_writer import write_clip
from umbo.media.encoding import as_jpeg
from umbo.reading.evidence import Outline
from umbo.reading.gathering import Gathering
from umbo.reading.glance import FULL_SIDE, Glance
from umbo.reading.outline import draw_outline
from umbo.view.crop import crop_view

PHOTO_SIDE, CLIP_SIDE = 768, 512  # the same for all, since a size may tell a camera, and a camera a diagnosis
LONGEST_CLIP_S = 30
_FPS = 15
_QUALITY = 90


def still_of(best: Glance, outline: Outline | None = None) -> bytes:
    pixels = best.frame.rgb(max(FULL_SIDE, round(PHOTO_SIDE / 2 / best.field.circle.radius)))
    shown = without_text(crop_view(pixels, best.field, PHOTO_SIDE).pixels)
    if outline:
        shown = crop_view(draw_outline(pixels, outline, frame_width=best.size[0]), best.field, PHOTO_SIDE).pixels
    return as_jpeg(shown, _QUALITY)


def write_clip_of(source: Path, gathering: Gathering, copy: Path) -> bool:
    """The stay in an ear that the model read, around its best frame. False for a photo."""
    best, stays = gathering.best, gathering.clearest_first
    with open_media(source) as media:
        if not media.is_clip:
            return False
        first_s, last_s = (stays[0].start_s, stays[0].end_s) if stays else (0.0, media.duration_s or LONGEST_CLIP_S)
        last_s = max(last_s, best.frame.time_s)
        start_s = max(first_s, min(best.frame.time_s - LONGEST_CLIP_S / 2, last_s - LONGEST_CLIP_S))
        frames = _evenly(media.frames(_FPS), best, start_s, min(last_s, start_s + LONGEST_CLIP_S))
        write_clip(copy, clip_without_text(frames, _FPS), fps=_FPS, quality=23, preset="veryfast")
    return True


def _evenly(frames: Iterator[Frame], best: Glance, start_s: float, end_s: float) -> Iterator[Rgb]:
    """At a constant rate, whatever the camera's, and at least one."""

    def cut(frame: Frame) -> Rgb:
        return crop_view(frame.rgb(round(CLIP_SIDE / 2 / best.field.circle.radius)), best.field, CLIP_SIDE).pixels

    written = 0
    for frame in frames:
        if frame.time_s > end_s:
            break
        if (due := round((frame.time_s - start_s) * _FPS) + 1 - written) > 0 and frame.time_s >= start_s:
            yield from [cut(frame)] * due
            written += due
    if not written:
        yield cut(best.frame)

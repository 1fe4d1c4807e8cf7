"""Synthetic pictures and clips whose truth is known by construction."""

from functools import cache

import cv2
import numpy as np
from PIL import Image

from umbo.core.demo import draw_ear, through_speculum, write_clip
from umbo.io.media import open_media


@cache
def drawn_ear(seed=0):
    return draw_ear(480, seed=seed)


def in_speculum(picture=None, *, width=640, height=480, x=320, y=240, radius=220, surround=(0, 0, 0)):
    picture = drawn_ear() if picture is None else picture
    return through_speculum(picture, width=width, height=height, x=x, y=y, radius=radius, surround=surround)


def blurred(picture, share=0.02):
    return cv2.GaussianBlur(picture, (0, 0), share * min(picture.shape[:2]))


def exposed(picture, gain):
    return cv2.convertScaleAbs(picture, alpha=gain)


def desk(width=640, height=480, seed=0):
    """Sharp, well-lit clutter that is no ear."""
    rng = np.random.default_rng(seed)
    picture = np.full((height, width, 3), (150, 160, 170), np.uint8)
    for _ in range(60):
        corner = rng.integers(0, (width, height))
        colour = rng.integers(0, 256, 3).tolist()
        cv2.rectangle(picture, corner.tolist(), (corner + rng.integers(10, 120, 2)).tolist(), colour, cv2.FILLED)
    return picture


def load(path):
    with open_media(path) as media:
        return next(media.frames()).rgb()


def save(picture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, quality=92)
    return path


def clip_of(path, *scenes, fps=10):
    """Each scene is a picture and the seconds for which it is held, with a slight tremor."""
    frames = (
        np.roll(cv2.resize(picture, (640, 480), interpolation=cv2.INTER_AREA), index % 3, axis=1)
        for picture, seconds in scenes
        for index in range(round(seconds * fps))
    )
    write_clip(path, frames, fps=fps)
    return path


def marked_ear(seed, colour):
    """A synthetic ear of its own, by its blotches, whose class shows as a spot of one colour."""
    rng = np.random.default_rng(seed)
    blotches = cv2.resize(rng.normal(0, 9, (60, 60, 1)), (480, 480), interpolation=cv2.INTER_CUBIC)[..., None]
    plain = cv2.GaussianBlur(np.rot90(drawn_ear(), seed), (0, 0), 6)
    picture = (plain + blotches).clip(0, 255).astype(np.uint8)
    if colour:
        cv2.circle(picture, rng.integers(190, 290, 2).tolist(), 60, colour, cv2.FILLED)
    return in_speculum(picture)

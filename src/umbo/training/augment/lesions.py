"""Synthetic disease drawn into a photo of a normal ear. Pictures are float32 from 0 to 1."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from umbo.arrays import Floats
from umbo.training.augment.scenery import blend, noise, with_glints
from umbo.view.regions import Region
from umbo.vocabulary import Condition


class _Drum(NamedTuple):
    """A drum, with coordinates turned at random in which its edge lies at about 1."""

    mask: Floats
    u: Floats
    v: Floats
    radius: float
    """In pixels."""
    light: float
    """The brightness of the drum's lighter parts."""

    @classmethod
    def of(cls, picture: Floats, mask: Floats, rng: Generator) -> "_Drum":
        rows, columns = np.nonzero(mask > 0.5)
        y, x = np.mgrid[: len(mask), : len(mask)].astype(np.float32)
        x = (x - float(columns.mean())) / (2 * float(columns.std()))
        y = (y - float(rows.mean())) / (2 * float(rows.std()))
        angle = rng.uniform(0, 2 * np.pi)
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        light = float(np.quantile(picture[rows[::7], columns[::7]].max(axis=1), 0.7))
        return cls(mask, x * cos + y * sin, y * cos - x * sin, float(np.sqrt(len(rows) / np.pi)), light)

    def bumps(self, across: float, rng: Generator) -> Floats:
        """Noise with about so many bumps across the drum."""
        size = len(self.mask)
        return noise(size, max(3, min(size, int(across * size / (2 * self.radius)))), rng)


def _step(field: Floats, softness: float) -> Floats:
    return (field / softness + 0.5).clip(0, 1)


def _colour(*channels: float) -> Floats:
    return np.array(channels, np.float32)


def _texture(picture: Floats, rng: Generator) -> Floats:
    """The detail of a random part of the photo, around 1, so that what is drawn has this camera's grain."""
    size = len(picture)
    side = int(size * rng.uniform(0.4, 0.6))
    top, left = rng.integers(size // 5, size - size // 5 - side + 1, 2)
    part = picture[top : top + side, left : left + side] + 0.1
    detail = part / cv2.blur(part, (side // 5, side // 5))
    return np.rot90(cv2.resize(detail.clip(0.6, 1.5), (size, size)), int(rng.integers(1, 4)))


def with_hole(picture: Floats, regions: Floats, rng: Generator) -> Floats:
    """A perforation: a thickened rim around the middle ear's lining, which is darker through a small hole."""
    drum = _Drum.of(picture, regions[Region.DRUM], rng)
    reach = rng.uniform(0.17, 0.72)
    offset, stretch = rng.uniform(0.3, 1) * (0.85 - reach), rng.uniform(0.65, 1)
    u = drum.u - offset + rng.uniform(0, 0.6) * drum.v**2  # bent, as a large hole is around the malleus
    inside = reach * (1 + rng.uniform(0.02, 0.08) * drum.bumps(4, rng)) - np.hypot(u / stretch, drum.v)
    green = rng.uniform(0.35, 0.85)
    lit = min(1.15, rng.uniform(0.5, 2.2) * reach + rng.uniform(0.05, 0.4))
    lining = _colour(1, green, green * rng.uniform(0.7, 1.05)) * drum.light * lit
    under_rim = np.exp(-inside.clip(0) / (reach * rng.uniform(0.15, 0.7))) * _step(drum.v + 0.5 * reach, 2 * reach)
    shade = 1 - rng.uniform(0.4, 0.85) * under_rim
    depth = shade * (1 + rng.uniform(0.05, 0.25) * drum.bumps(4, rng) + 0.04 * drum.bumps(18, rng))
    cavity = depth[..., None] * lining * _texture(picture, rng) ** 1.5
    vessels = np.exp(-((drum.bumps(rng.uniform(6, 14), rng) / 0.1) ** 2)) * _step(drum.bumps(4, rng), 1)
    cavity[..., 1:] *= (1 - rng.uniform(0, 0.35) * vessels + 0.07 * drum.bumps(6, rng))[..., None]
    if rng.random() < 0.5:
        cavity = with_glints(cavity, rng)
    rim = np.exp(-((inside / rng.uniform(0.03, 0.16)) ** 2)) * rng.uniform(0, 0.7) * (1 + 0.5 * drum.bumps(5, rng))
    pale = rng.uniform(0.7, 0.95)
    picture = blend(picture, _colour(1, pale, pale * rng.uniform(0.85, 1)) * min(1, 1.25 * drum.light), rim.clip(0, 1))
    regions[Region.HOLE] = _step(inside, rng.uniform(0.015, 0.06))
    return blend(picture, cavity.clip(0, 1), regions[Region.HOLE])


def with_plaque(picture: Floats, regions: Floats, rng: Generator) -> Floats:
    """Tympanosclerosis: a chalky arc that stops short of the drum's edge."""
    drum = _Drum.of(picture, regions[Region.DRUM], rng)
    along = np.abs(np.arctan2(drum.v, drum.u)) / rng.uniform(0.5, 2.2)
    across = (np.hypot(drum.u, drum.v) - rng.uniform(0.5, 0.65)) / rng.uniform(0.12, 0.28)
    inside = 1 - np.hypot(along, across) + 0.25 * drum.bumps(6, rng) + 0.12 * drum.bumps(20, rng)
    regions[Region.PLAQUE] = _step(inside, rng.uniform(0.15, 0.6))
    chalk = _colour(1, rng.uniform(0.9, 1), rng.uniform(0.8, 0.95)) * min(1, drum.light * rng.uniform(1.2, 1.6))
    grain = 1 + 0.04 * drum.bumps(12, rng) + 0.02 * drum.bumps(40, rng)
    return blend(picture, (grain[..., None] * chalk).clip(0, 1), regions[Region.PLAQUE] * rng.uniform(0.55, 0.9))


def with_tube(picture: Floats, regions: Floats, rng: Generator) -> Floats:
    """A grommet: a shaded ring of blue, green or white plastic around a dark bore."""
    drum = _Drum.of(picture, regions[Region.DRUM], rng)
    reach, tilt = rng.uniform(0.18, 0.34), rng.uniform(0.65, 1)
    u, v = (drum.u - rng.uniform(0.3, 0.6)) / (reach * tilt), drum.v / reach
    distance, bore = np.hypot(u, v), rng.uniform(0.35, 0.55)
    plastic = _colour(*rng.choice([(0.25, 0.45, 0.95), (0.2, 0.7, 0.65), (1, 0.97, 0.9), (0.6, 0.6, 0.62)]))
    plastic = plastic * rng.uniform(0.85, 1.15, 3).astype(np.float32) * min(1, 1.3 * drum.light)
    shading = (0.85 + 0.12 * v + 0.05 * drum.bumps(14, rng)) * (0.15 + 0.85 * _step(distance - bore, 0.2))
    shadow = _step(1.1 - np.hypot(u - 0.3, v + 0.2), 0.5)
    picture = blend(picture, plastic * 0.35, shadow * rng.uniform(0.4, 0.9))
    regions[Region.TUBE] = _step(1 - distance, 0.1)
    return blend(picture, (shading[..., None] * plastic).clip(0, 1), regions[Region.TUBE])


def with_fluid(picture: Floats, regions: Floats, rng: Generator) -> Floats:
    """Effusion: amber behind the drum, often with a level or bubbles. The bright malleus keeps its colour."""
    drum = _Drum.of(picture, regions[Region.DRUM], rng)
    air = np.full_like(drum.u, -1)
    if rng.random() < 0.4:
        air = drum.u + rng.uniform(-0.5, 0.1) * drum.v**2 - rng.uniform(0, 0.5)
    for _ in range(rng.integers(1, 8) if rng.random() < 0.5 else 0):
        from_bubble = np.hypot(drum.u - rng.uniform(0, 0.6), drum.v - rng.uniform(-0.6, 0.6))
        air = np.maximum(air, rng.uniform(0.07, 0.28) - from_bubble)
    behind = cv2.GaussianBlur(drum.mask, (0, 0), 0.07 * drum.radius) ** 2
    behind *= _step(1.25 * drum.light - picture[..., 1], 0.5 * drum.light)
    grey = picture.mean(axis=2, keepdims=True)
    amber = grey * _colour(rng.uniform(1.15, 1.35), rng.uniform(0.8, 0.98), rng.uniform(0.35, 0.65))
    picture = blend(picture, amber.clip(0, 1), behind * _step(-air, 0.03) * rng.uniform(0.5, 0.95))
    meniscus = np.exp(-((air / rng.uniform(0.012, 0.025)) ** 2)) * rng.uniform(0.12, 0.3)
    return picture * (1 - meniscus * behind)[..., None]


def with_swelling(picture: Floats, regions: Floats, rng: Generator) -> Floats:
    """Otitis externa: red walls that close in on the drum, with pale, wet debris."""
    drum, size = _Drum.of(picture, regions[Region.DRUM], rng), len(picture)
    gap = rng.uniform(0.25, 0.9)
    distance = np.hypot(drum.u / rng.uniform(0.35, 1), drum.v) / gap * (1 + 0.13 * drum.bumps(3, rng))
    green = rng.uniform(0.45, 0.75)
    light = rng.uniform(0.75, 1) * (1 - 0.7 * np.exp(-(distance - 1).clip(0) / rng.uniform(0.3, 1.2)))
    light *= 1 + 0.07 * noise(size, 6, rng) + 0.025 * noise(size, 30, rng)
    skin = light[..., None] * _colour(1, green, green * rng.uniform(0.8, 1.05)) * _texture(picture, rng)
    skin[..., 1:] *= 1 + 0.08 * noise(size, 9, rng)[..., None]
    swollen = _step(distance - 1, 0.15)
    near = _step(1.6 - np.hypot(drum.u, drum.v), 0.8)
    picture = blend(picture * rng.uniform(0.25, 0.8), blend(picture * _colour(1, 0.82, 0.82), skin, near), swollen)
    flakes = noise(size, int(rng.integers(4, 10)), rng)
    flakes += rng.uniform(0.1, 0.4) * (noise(size, 30, rng) + 0.5 * noise(size, 90, rng))
    debris = _step(flakes + 1.5 * near - rng.uniform(1.3, 2.8), rng.uniform(0.4, 2))
    cream = _colour(1, rng.uniform(0.85, 0.97), rng.uniform(0.6, 0.9)) * (light + 0.05 * flakes)[..., None]
    cream *= _texture(picture, rng)
    regions[Region.DRUM] *= (1 - swollen) * (1 - debris)
    picture = blend(picture, cream, 0.85 * debris).clip(0, 1)
    return with_glints(picture, rng) if rng.random() < 0.3 else picture


class Lesion(NamedTuple):
    condition: Condition
    draw: Callable[[Floats, Floats, Generator], Floats]
    """Returns the changed picture, and marks what it drew in the regions."""
    share: float


LESIONS = (
    Lesion(Condition.CHRONIC_OTITIS_MEDIA, with_hole, 0.4),
    Lesion(Condition.EFFUSION, with_fluid, 0.17),
    Lesion(Condition.OTITIS_EXTERNA, with_swelling, 0.17),
    Lesion(Condition.TYMPANOSCLEROSIS, with_plaque, 0.14),
    Lesion(Condition.TUBE, with_tube, 0.12),
)

"""Synthetic things to put around or in front of a picture. All pictures are float32 from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from umbo.arrays import Floats


def noise(size: int, cells: int, rng: Generator) -> Floats:
    """Smooth noise of about unit spread, with `cells` bumps across."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)


def coordinates(size: int) -> tuple[Floats, Floats]:
    """x and y from -1 to 1, which broadcast to a square."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    return axis[None], axis[:, None]


def slope(size: int, rng: Generator) -> Floats:
    """A ramp from -1 to 1 in a random direction."""
    x, y = coordinates(size)
    angle = rng.uniform(0, 2 * np.pi)
    return x * float(np.cos(angle)) + y * float(np.sin(angle))


def blend(back: Floats, front: Floats, alpha: Floats) -> Floats:
    return back + (front - back) * alpha[..., None]


def skin_colour(rng: Generator) -> Floats:
    green = rng.uniform(0.58, 0.9)
    return np.array([1, green, green * rng.uniform(0.78, 1.12)], np.float32)


def canal_wall(size: int, colour: Floats, rng: Generator) -> Floats:
    """Skin that brightens towards the lens, as a camera without a speculum sees it."""
    x, y = coordinates(size)
    light = rng.uniform(0.45, 0.8) + rng.uniform(0, 0.6) * (x * x + y * y) + rng.uniform(0, 0.3) * slope(size, rng)
    light += 0.06 * noise(size, 5, rng) + 0.02 * noise(size, 24, rng) + 0.01 * noise(size, 80, rng)
    wall = light[..., None] * colour
    wall[..., 1:] *= 1 + 0.035 * noise(size, 10, rng)[..., None]
    if rng.random() < 0.35:
        _add_hairs(wall, rng)
    return wall.clip(0, 1)


def _add_hairs(wall: Floats, rng: Generator) -> None:
    size = len(wall)
    hairs = np.zeros((size, size), np.uint8)
    along = np.linspace(0, 1, 12)[:, None]
    for _ in range(rng.integers(2, 18)):
        start, direction, bend = (
            rng.uniform(0, size, 2),
            rng.normal(0, size / 5, 2),
            rng.normal(0, size / 12, 2),
        )
        points = (start + direction * along + bend * along**2).astype(np.int32)
        cv2.polylines(hairs, [points], isClosed=False, color=int(rng.integers(60, 200)), lineType=cv2.LINE_AA)
    alpha = cv2.GaussianBlur(hairs.astype(np.float32) / 255, (0, 0), rng.uniform(0.5, 1.6))
    wall[:] = blend(wall, np.float32(rng.choice([0.12, 1.0])) + np.zeros(3, np.float32), alpha)


def obstacle(size: int, rng: Generator) -> Floats:
    """Something in front of the drum: a bend of the canal, a shadow or debris."""
    kind = rng.random()
    if kind < 0.45:
        return canal_wall(size, skin_colour(rng), rng)
    debris = np.array([0.75, 0.45, 0.15]) * rng.uniform(0.3, 1.2)
    colour = (debris if kind < 0.8 else np.full(3, rng.uniform(0, 1) ** 2)).astype(np.float32)
    texture = 1 + rng.uniform(0, 0.25) * (noise(size, 12, rng) + 0.6 * noise(size, 50, rng))
    return (texture[..., None] * colour).clip(0, 1)


def as_wet_cavity(picture: Floats, rng: Generator) -> Floats:
    """A non-ear as an endoscope might see it: pink, and falling away into a dark opening."""
    size = len(picture)
    tint = skin_colour(rng) ** 1.6 * rng.uniform(0.6, 0.9) / (picture.mean(axis=(0, 1)) + 0.03)
    x, y = coordinates(size)
    across = (x - rng.uniform(-0.4, 0.4)) / rng.uniform(0.12, 0.6)
    down = (y - rng.uniform(-0.4, 0.4)) / rng.uniform(0.3, 0.9)
    opening = np.exp(-((np.hypot(across, down) + 0.2 * noise(size, 6, rng)) ** 2))
    lit = picture * tint.astype(np.float32) * (1.1 - rng.uniform(0.3, 1.05) * opening)[..., None]
    return lit.clip(0, 1)


def with_glints(picture: Floats, rng: Generator) -> Floats:
    """The specks of reflected light that any wet surface shows."""
    size = len(picture)
    specks = noise(size, int(rng.integers(30, 80)), rng) + noise(size, 5, rng) - rng.uniform(2.6, 3.8)
    return blend(picture, np.ones(3, np.float32), (3 * specks).clip(0, 1))


def with_lettering(picture: Floats, rng: Generator) -> Floats:
    """A caption and a pointer, as on a teaching slide."""
    size = len(picture)
    ink = np.zeros((size, size), np.uint8)
    start, end = rng.integers(size // 6, 5 * size // 6, (2, 2)).tolist()
    word = "".join(rng.choice(list("abcdefghilmnoprstuAEMT0123"), rng.integers(2, 10)))
    cv2.putText(ink, word, start, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 0.5), 255, 1, cv2.LINE_AA)
    cv2.arrowedLine(ink, start, end, 255, 1, cv2.LINE_AA)
    return blend(picture, np.full(3, rng.integers(2), np.float32), ink.astype(np.float32) / 255)

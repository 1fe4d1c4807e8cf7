"""The light, colour, optics and compression of a random camera, and the augmentations of Lu et al."""

from collections.abc import Callable, Collection

import cv2
import numpy as np
from numpy.random import Generator

from umbo.arrays import Floats, Rgb
from umbo.core.imaging.crop import disc
from umbo.research.training.augment.scenery import blend, coordinates, noise, skin_colour, slope

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def photograph(scene: Floats, rng: Generator) -> Rgb:
    """A float32 scene from 0 to 1, as a view from some other camera."""
    strength = 0.3 if rng.random() < 0.2 else 1.0
    picture = _develop(_light(scene, strength, rng), strength, rng)
    pixels = (_optics(picture, rng).clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if rng.random() < 0.4:
        _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
    return pixels * disc(len(pixels))[..., None]


def spoil(scene: Floats, rng: Generator) -> Floats:
    """Far out of focus, so that the ear check can still tell a blurred ear from a blurred room."""
    return cv2.GaussianBlur(scene, (0, 0), len(scene) * rng.uniform(0.015, 0.04))


def _light(scene: Floats, strength: float, rng: Generator) -> Floats:
    size = len(scene)
    x, y = coordinates(size)
    level = float(np.median(scene[size // 4 : -size // 4 : 4, size // 4 : -size // 4 : 4].max(axis=2)))
    auto_exposure = (0.6 / max(level, 0.15)) ** rng.uniform(0, 1)
    stops = rng.normal(0, 0.17) + rng.normal(0.05, 0.3) * (x * x + y * y) + rng.normal(0, 0.15) * slope(size, rng)
    return scene * (auto_exposure * np.exp(strength * stops))[..., None]


def _develop(picture: Floats, strength: float, rng: Generator) -> Floats:
    saturation = 1 + strength * rng.uniform(-0.55, 0.3)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    crosstalk = rng.normal(0, 0.04 * strength, (3, 3))
    mixing += crosstalk - crosstalk.mean(axis=1, keepdims=True)
    balance = np.exp(strength * rng.normal([0.02, -0.01, 0], [0.09, 0.04, 0.11]))
    picture = cv2.transform(picture, (balance[:, None] * mixing).astype(np.float32)).clip(1e-4, 1)
    haze = strength * rng.uniform(0, 0.2) * (rng.random() < 0.3)
    return cv2.pow(picture, float(np.exp(rng.normal(0, 0.22 * strength)))) * (1 - haze) + 0.7 * haze


def _optics(picture: Floats, rng: Generator) -> Floats:
    focus = rng.random()
    if focus < 0.35:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.7))
    elif focus < 0.65:
        soft = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.8, 3))
        picture = picture + rng.uniform(0.3, 1.5) * (picture - soft)
    if rng.random() < 0.35:
        grain = noise(len(picture), int(len(picture) * rng.uniform(0.4, 1)), rng)
        picture = picture + rng.uniform(0.003, 0.02) * grain[..., None]
    return picture


_DARK = 0.12


def flesh_border(picture: Floats, rng: Generator) -> Floats:
    """Paint the dark surround as canal skin. Darkness that does not reach the border, such as a hole, stays."""
    size = len(picture)
    _, patches = cv2.connectedComponents((_grey(picture) < _DARK).view(np.uint8))
    at_border = np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])
    surround = np.isin(patches, at_border[at_border > 0]).astype(np.float32)
    # Doubled, so that the feather lies inside the picture and leaves no dark seam.
    return blend(picture, _flesh(size, rng), (2 * cv2.GaussianBlur(surround, (0, 0), size / 60)).clip(0, 1))


def affine(picture: Floats, rng: Generator) -> Floats:
    size = len(picture)
    middle = (size - 1) / 2
    shear = np.tan(np.radians(rng.uniform(-5, 5)))
    sheared = np.array([[1, shear, -shear * middle], [0, 1, 0], [0, 0, 1]])
    matrix = cv2.getRotationMatrix2D((middle, middle), rng.uniform(-8, 8), 1) @ sheared
    matrix[:, 2] += rng.uniform(-0.05, 0.05, 2) * size
    return cv2.warpAffine(picture, matrix, (size, size))


def flip(picture: Floats, rng: Generator) -> Floats:
    return cv2.flip(picture, 1)


def jitter(picture: Floats, rng: Generator) -> Floats:
    grey = _grey(picture)[..., None]
    return ((grey + (picture - grey) * rng.uniform(0.85, 1.15)) * rng.uniform(0.75, 1.25)).clip(0, 1)


def zoom_out(picture: Floats, rng: Generator) -> Floats:
    size = len(picture)
    side = round(size * rng.uniform(0.6, 0.95))
    top, left = rng.integers(0, size - side + 1, 2)
    ground = np.full_like(picture, rng.uniform(0, 0.06))
    ground[top : top + side, left : left + side] = cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
    return ground


def occlusion(picture: Floats, rng: Generator) -> Floats:
    """A bend of the canal, reaching in from one side and never over the middle."""
    distance = _ellipse(len(picture), rng.uniform(0.8, 1), (rng.uniform(0.3, 0.6), rng.uniform(0.6, 1)), rng)
    return blend(picture, _flesh(len(picture), rng), (4 * (1.1 - distance)).clip(0, 1))


def reflection(picture: Floats, rng: Generator) -> Floats:
    for _ in range(rng.integers(1, 4)):
        radii = rng.uniform(0.02, 0.06), rng.uniform(0.03, 0.12)
        distance = _ellipse(len(picture), rng.uniform(0, 0.6), radii, rng)
        # Capped, because the far tail would be denormal numbers, which are slow.
        glow = np.exp(-np.minimum(distance**2, 20))
        picture = blend(picture, np.ones(3, np.float32), rng.uniform(0.6, 1) * glow)
    return picture


def centre_mask(picture: Floats, rng: Generator) -> Floats:
    x, y = coordinates(len(picture))
    return picture * (10 * (rng.uniform(0.8, 1) - np.hypot(x, y))).clip(0, 1)[..., None]


STEPS: dict[str, tuple[Callable[[Floats, Generator], Floats], float]] = {
    step.__name__: (step, chance)
    for step, chance in (
        (affine, 1.0),
        (flip, 0.5),
        (jitter, 1.0),
        (flesh_border, 0.3),
        (zoom_out, 0.3),
        (occlusion, 0.3),
        (reflection, 0.3),
        (centre_mask, 0.5),
    )
}
"""Each step and its probability, in the order in which they apply."""


def augmented(view: Rgb, rng: Generator, without: Collection[str] = ()) -> Rgb:
    picture: Floats = view.astype(np.float32) / 255
    for name, (step, chance) in STEPS.items():
        if name not in without and rng.random() < chance:
            picture = step(picture, rng)
    return (picture.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _grey(picture: Floats) -> Floats:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _flesh(size: int, rng: Generator) -> Floats:
    return ((rng.uniform(0.55, 0.9) + 0.04 * noise(size, 5, rng))[..., None] * skin_colour(rng)).clip(0, 1)


def _ellipse(size: int, off_centre: float, radii: tuple[float, float], rng: Generator) -> Floats:
    """Distance from a point in a random direction, 1 on the ellipse. The first radius points at the centre."""
    x, y = coordinates(size)
    angle = rng.uniform(0, 2 * np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return np.hypot((x * cos + y * sin - off_centre) / radii[0], (y * cos - x * sin) / radii[1])

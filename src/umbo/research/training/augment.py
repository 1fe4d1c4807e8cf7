"""Show the network each photo as other cameras would have taken it. Floating-point pictures run from 0 to 1."""

from collections.abc import Callable, Collection

import cv2
import numpy as np
from numpy.random import Generator

from umbo.arrays import Floats, Integers, Rgb
from umbo.core.imaging.crop import disc
from umbo.research.training.recipe import Pictures

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_DARK = 0.12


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
    """The augmentations of Lu et al."""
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


def moved(
    view: Rgb, *, degrees: float = 0, zoom: float = 1, shift: tuple[float, float] = (0, 0), mirror: bool = False
) -> Rgb:
    """`shift` is in shares of the side. What comes into view is black, like the surround."""
    size = len(view)
    warp = cv2.getRotationMatrix2D(((size - 1) / 2, (size - 1) / 2), degrees, zoom)
    warp[:, 2] += np.array(shift) * size
    return np.asarray(cv2.warpAffine(cv2.flip(view, 1) if mirror else view, warp, (size, size)))


def stills(views: Pictures, rows: Integers, augmented: Callable[[Rgb, Generator], Rgb], rng: Generator | None) -> Rgb:
    """Any frame of each clip, augmented. Without a generator, the middle one as it is."""
    clips = (views[row] for row in rows)
    if rng is None:
        return np.stack([clip[len(clip) // 2] for clip in clips])
    chosen = [clip[int(rng.integers(len(clip)))] for clip in clips]
    return np.stack([augmented(view, rng) for view in chosen])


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


def with_another_tube(picture: Floats, tube: Floats, rng: Generator) -> Floats:
    """A green or blue tube in another maker's colour, or in white."""
    level = picture.max(axis=2)
    is_plastic = ((level - picture[..., 0]) / (level + 0.05) * 6 - 0.2).clip(0, 1) * cv2.dilate(tube, np.ones((9, 9)))
    colour = [(1.3, 1.3, 1.25), (0.25, 0.55, 1.15), (0.5, 0.85, 1.15), (0.15, 0.25, 0.9), (1.2, 1.1, 0.5)][
        rng.integers(5)
    ]
    return blend(picture, (level[..., None] * np.array(colour, np.float32)).clip(0, 1), is_plastic)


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

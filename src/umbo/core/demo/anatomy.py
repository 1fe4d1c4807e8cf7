"""A healthy right eardrum in its canal, as a hand-held otoscope films it. Anterior is to the right."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from umbo.arrays import Floats, Rgb
from umbo.core.demo.canvas import (
    Canvas,
    Colour,
    Stroke,
    fibres,
    glints,
    mottle,
    relief,
    roughen,
    rounded,
    soften,
    vessel,
)

SMALLEST_SIZE = 16
UMBO = (0.03, 0.1)
LATERAL_PROCESS = (0.29, -0.4)
# The rim runs clockwise from the front of the lateral process, round the floor, to the back.
RIM = [
    (0.38, -0.47), (0.54, -0.33), (0.61, -0.03), (0.52, 0.32), (0.25, 0.62), (-0.14, 0.73),
    (-0.52, 0.58), (-0.68, 0.24), (-0.56, -0.1), (-0.33, -0.37), (-0.08, -0.52),
]  # fmt: skip
PARS_TENSA = [*RIM, (0.14, -0.5), (0.27, -0.38)]
HANDLE = [
    (0.33, -0.47), (0.345, -0.37), (0.26, -0.28), (0.16, -0.09), (0.095, 0.03), (0.095, 0.13),
    (0.01, 0.165), (-0.035, 0.08), (0.04, -0.06), (0.13, -0.28), (0.19, -0.47),
]  # fmt: skip


FIELD_SHARE = 0.94
"""The field's diameter, as a share of the frame's shorter side."""

SETTLING_SECONDS = 1.2
MARGIN = 1.14
"""The drawing is wider than the field, so that the view has room to drift."""


def demo_frames(*, seconds: float = 4.0, width: int = 960, height: int = 540, fps: int = 30) -> Iterator[Rgb]:
    """Film an examination: dim and blurred on the way in, then in focus and gently unsteady."""
    side = min(width, height)
    top, left = (height - side) // 2, (width - side) // 2
    centre, radius = (side - 1) / 2, FIELD_SHARE * side / 2
    ear = draw_ear(round(2 * radius * MARGIN))
    inside = opening(width=side, height=side, x=centre, y=centre, radius=radius)
    field = cv2.merge([np.rint(255 * inside).astype(np.uint8)] * 3)
    settling_seconds = min(SETTLING_SECONDS, seconds / 2)

    for index in range(round(seconds * fps)):
        time = index / fps
        unsettled = (1 + math.cos(math.pi * min(time / settling_seconds, 1))) / 2
        pose = _pose(time, unsettled, ear_size=len(ear), side=side)
        view: Rgb = cv2.warpAffine(ear, pose, (side, side), borderMode=cv2.BORDER_REFLECT)
        if unsettled > 0:
            view = soften(view, 0.025 * side * unsettled)
        exposure = 1 - 0.7 * unsettled + 0.012 * math.sin(2.3 * time)
        frame = np.zeros((height, width, 3), np.uint8)
        frame[top : top + side, left : left + side] = cv2.multiply(view, field, scale=exposure / 255)
        yield frame


def draw_ear(size: int = 720, *, seed: int = 0) -> Rgb:
    """Draw a square endoscopic view of a healthy right ear. The seed varies the detail, not the anatomy."""
    if size < SMALLEST_SIZE:
        raise ValueError(f"size must be at least {SMALLEST_SIZE} pixels, not {size}")
    rng = np.random.default_rng(seed)
    canvas = Canvas(size, (156, 137, 137))
    clouds = mottle(rng, size, cells=9, octaves=5)
    drum = canvas.shape(PARS_TENSA, 0.022)
    # Above and behind, the drum's skin runs into the canal's with no edge to see.
    drum += (canvas.blur(drum, 0.075) - drum) * (0.55 - canvas.y - 0.7 * canvas.x).clip(0, 1)

    _paint_membrane(canvas, rng, clouds)
    _paint_canal(canvas, rng, clouds, drum)
    _paint_annulus(canvas, clouds)
    _paint_malleus(canvas, clouds)
    roughen(rng, canvas)
    _paint_vessels(canvas, rng, clouds, drum)
    _paint_reflections(canvas, rng)
    _paint_near_wall(canvas, rng, clouds)
    _paint_hairs(canvas, rng)
    return photograph(canvas, rng)


def through_speculum(
    picture: Rgb, *, width: int, height: int, x: float, y: float, radius: float, surround: Colour = (0, 0, 0)
) -> Rgb:
    """Scale a picture to fill a circle, which may run off the frame. Pixel centres are whole numbers."""
    if min(width, height, radius) <= 0:
        raise ValueError(f"width, height and radius must be positive, not {width}, {height} and {radius}")
    scale = 2 * radius / min(picture.shape[:2])
    if scale < 1:  # Warping alone would alias.
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        scale = 1
    rows, columns = picture.shape[:2]
    placement = np.array([[scale, 0, x - scale * (columns - 1) / 2], [0, scale, y - scale * (rows - 1) / 2]])
    view = cv2.warpAffine(picture, placement, (width, height), borderMode=cv2.BORDER_REPLICATE)
    inside = opening(width=width, height=height, x=x, y=y, radius=radius)
    return cv2.blendLinear(view, np.full_like(view, surround), inside, 1 - inside)


def photograph(canvas: Canvas, rng: Generator) -> Rgb:
    """Expose a finished canvas as a small lens and sensor would."""
    off_axis = (canvas.x - 0.08) ** 2 + (canvas.y - 0.05) ** 2
    canvas.light(1.06 - 0.13 * off_axis - 0.05 * off_axis**2)
    shape = (canvas.size, canvas.size)
    grain = soften(rng.standard_normal(shape, np.float32), 0.7) * 4.5
    planes = [soften(plane, 0.6) + grain + _colour_noise(rng, canvas.size) for plane in canvas.planes]
    return cv2.merge([plane.clip(0, 255).astype(np.uint8) for plane in planes])


def opening(*, width: int, height: int, x: float, y: float, radius: float) -> Floats:
    """How much of each pixel lies inside a circle: height x width, from 0 to 1."""
    distance = np.hypot(np.arange(width) - x, np.arange(height)[:, None] - y)
    return (radius + 0.5 - distance).clip(0, 1).astype(np.float32)


def _colour_noise(rng: Generator, size: int) -> Floats:
    return cv2.resize(rng.standard_normal((size // 4, size // 4), np.float32), (size, size))


def _paint_membrane(canvas: Canvas, rng: Generator, clouds: Floats) -> None:
    """The pars tensa, and the middle ear that shows through it."""
    veil = 1 + 0.09 * clouds
    canvas.paint((68, 52, 54), 0.92 * veil * canvas.spot((0.45, 0.0), 0.42, 0.24, 105))  # Eustachian tube
    canvas.paint((102, 84, 86), 0.75 * veil * canvas.spot((0.08, 0.52), 0.42, 0.16, -10))  # hypotympanum
    canvas.paint((198, 166, 154), 0.8 * veil * canvas.spot((-0.17, 0.13), 0.26, 0.19, 70))  # promontory
    canvas.paint((112, 98, 106), 0.65 * veil * canvas.spot((-0.47, 0.22), 0.2, 0.11, 70))  # round window
    canvas.paint((108, 92, 101), 0.7 * veil * canvas.spot((-0.05, -0.25), 0.2, 0.13, 120))  # around the incus
    canvas.paint((116, 98, 104), 0.55 * veil * canvas.spot((-0.28, -0.25), 0.14, 0.08, 130))
    incus = canvas.line([(-0.06, -0.45), (-0.13, -0.27), (-0.17, -0.15), (-0.29, -0.17)], 0.05, 0.021)
    canvas.paint((208, 180, 170), 0.72 * veil * incus)
    radial = fibres(rng, canvas, UMBO, spokes=330, rings=9) * (1 - canvas.spot(UMBO, 0.16, 0.16))
    # The membrane is thicker and milkier in patches, and towards its rim.
    thickening = 0.07 + 0.04 * mottle(rng, canvas.size, cells=16, octaves=4) + 0.025 * radial
    canvas.paint((200, 188, 190), thickening + 0.3 * veil * canvas.line(RIM[3:], 0.08, 0.05))
    canvas.light(0.94 + 0.005 * radial + 0.018 * clouds.T)


def _paint_canal(canvas: Canvas, rng: Generator, clouds: Floats, drum: Floats) -> None:
    wall = 1 - drum
    canvas.paint((218, 172, 160), wall)
    canvas.paint((200, 116, 116), wall * (0.17 + 0.11 * clouds))
    canvas.paint((234, 202, 190), 0.7 * wall * canvas.spot((-0.35, -0.55), 0.5, 0.2, -35))
    # The wall darkens towards the drum, most of all in the recess at the front and floor.
    recess = (0.52 + 0.4 * canvas.x + 0.55 * canvas.y).clip(0.08, 0.95)
    depth = 1.15 * canvas.blur(canvas.shape(np.array(PARS_TENSA) * 1.3, 0.002), 0.1) * recess
    creases = fibres(rng, canvas, (-0.05, 0.1), spokes=36, rings=55)
    pores = relief(rng, canvas.size, cells=22, octaves=4)
    canvas.light(1 + wall * (0.012 * creases + 0.015 * pores - 0.54 * depth))


def _paint_annulus(canvas: Canvas, clouds: Floats) -> None:
    fading = (0.55 + 0.55 * canvas.y + 0.35 * canvas.x).clip(0, 1) * (1 + 0.26 * clouds)
    canvas.paint((128, 76, 74), 0.45 * fading * canvas.line(np.array(RIM) * 1.06, 0.025, 0.016))
    canvas.paint((186, 164, 156), 0.45 * fading * canvas.line(RIM, 0.034, 0.011))


def _paint_malleus(canvas: Canvas, clouds: Floats) -> None:
    """The handle, from the lateral process to the umbo, with the folds and the pars flaccida above."""
    veil = 1 + 0.08 * clouds
    canvas.paint((172, 122, 122), 0.75 * veil * canvas.spot((0.29, -0.58), 0.15, 0.085, 15))
    folds = [(-0.2, -0.45), (0.08, -0.49), LATERAL_PROCESS, (0.37, -0.45), (0.46, -0.45)]
    canvas.paint((220, 184, 172), 0.5 * veil * canvas.line(folds, 0.035, 0.02))
    # The handle stands proud in front, and skin drapes over its back.
    canvas.light(1 - 0.22 * canvas.shape(np.add(HANDLE, (0.03, 0.015)), 0.022))
    canvas.paint((205, 157, 148), 0.85 * veil * canvas.shape(np.add(HANDLE, (-0.045, -0.025)), 0.04))
    handle = canvas.shape(HANDLE, 0.008) * ((canvas.y + 0.52) * 7).clip(0, 1)
    front = (0.6 + 6 * (canvas.x + 0.47 * canvas.y - 0.08)).clip(0.1, 0.85)
    canvas.paint((218, 184, 168), 0.9 * veil * handle * front)
    canvas.paint((220, 194, 172), 0.55 * veil * canvas.spot(UMBO, 0.06, 0.048, 115))
    canvas.paint((240, 218, 200), 0.8 * canvas.spot(LATERAL_PROCESS, 0.06, 0.045, 120))


def _paint_vessels(canvas: Canvas, rng: Generator, clouds: Floats, drum: Floats) -> None:
    deep: list[Stroke] = []
    fine: list[Stroke] = []
    for angle in np.linspace(0, math.tau, 70, endpoint=False) + rng.normal(0, 0.08, 70):
        radius = rng.uniform(0.75, 1.2)
        start = (radius * math.cos(angle), radius * math.sin(angle))
        layer, width = (deep, 0.012) if rng.random() < 0.45 else (fine, 0.004)
        layer += vessel(rng, start, angle + rng.normal(math.pi, 0.45), length=rng.uniform(0.2, 0.5), width=width)
    for x, y in rounded(RIM)[::3] * 1.07:
        fine += vessel(rng, (x, y), math.atan2(y, x) + rng.normal(1.8, 0.5), length=0.12, width=0.003)
    visible = (0.5 + 0.13 * clouds.T) * (1 - drum)
    canvas.paint((172, 84, 96), 0.85 * visible * canvas.strokes(deep, 0.009))
    canvas.paint((170, 62, 66), visible * canvas.strokes(fine, 0.0025))

    # The vascular strip comes down the roof of the canal and follows the back of the handle.
    strip: list[Stroke] = []
    artery = np.array([(0.12, -0.9), (0.19, -0.6), (0.14, -0.36), (0.06, -0.14), (-0.02, 0.03), (-0.02, 0.12)])
    for x, y in rounded(artery)[:34:3] + rng.normal(0, 0.014, (12, 2)):
        strip += vessel(rng, (x, y), 1.95 if y > -0.6 else 1.5, length=0.24, width=0.0035)
    for heading in rng.uniform(0.9, 3.6, 6):
        strip += vessel(rng, (-0.01, 0.11), heading, length=0.11, width=0.0018)
    canvas.paint((196, 112, 110), 0.24 * (1 + 0.25 * clouds) * canvas.line(artery, 0.05, 0.028))
    canvas.paint((174, 72, 74), 0.5 * canvas.strokes(strip, 0.0025))


def _paint_reflections(canvas: Canvas, rng: Generator) -> None:
    """The cone of light, forwards and down from the umbo, and lesser glints where skin faces the lamp."""
    speckle = mottle(rng, canvas.size, cells=260)
    radial = fibres(rng, canvas, UMBO, spokes=240, rings=55)
    cone = canvas.shape([(0.05, 0.11), (0.07, 0.11), (0.46, 0.29), (0.34, 0.45), (0.15, 0.54)], 0.04)
    cone *= 0.27 + 1.15 * canvas.spot((0.12, 0.19), 0.18, 0.12, 50)
    canvas.paint((206, 206, 220), 0.62 * canvas.blur(cone, 0.045))
    canvas.paint((250, 251, 255), glints(cone, 0.75 * radial + 0.6 * speckle))

    sheen = 0.42 * canvas.spot((-0.22, -0.48), 0.32, 0.11, -30)
    sheen += 0.36 * canvas.spot((-0.3, 0.64), 0.22, 0.025, 20)
    sheen += 0.6 * canvas.spot((0.295, -0.41), 0.024, 0.017, 30)
    sheen += 0.65 * canvas.spot((0.41, 0.485), 0.12, 0.012, -48)
    sheen += 0.45 * canvas.spot((0.36, -0.63), 0.08, 0.04, 30)
    canvas.paint((238, 224, 224), 0.4 * sheen)
    canvas.paint(
        (253, 248, 246),
        0.8 * glints(sheen, 0.7 * speckle + 0.7 * fibres(rng, canvas, UMBO, spokes=150, rings=130)),
    )


def _paint_near_wall(canvas: Canvas, rng: Generator, clouds: Floats) -> None:
    """What lies too close to be in focus: the bulge of the front wall, and flecks of wax."""
    outline = [(1.3, -0.5), (0.86, -0.05), (0.68, 0.45), (0.28, 0.84), (-0.3, 1.3), (1.6, 1.6)]
    bulge = canvas.shape(outline, 0.014)
    canvas.paint((200, 140, 130), 0.68 * bulge)
    canvas.paint((255, 222, 210), 0.8 * bulge * (2 * canvas.blur(bulge, 0.11) - 0.9).clip(0, 1))
    canvas.paint((214, 138, 134), bulge * (0.1 + 0.07 * clouds.T))
    canvas.light(1 + 0.009 * bulge * relief(rng, canvas.size, cells=14, octaves=4))

    crumbs = mottle(rng, canvas.size, cells=24, octaves=4)
    deposits = canvas.spot((-0.68, 0.6), 0.2, 0.06, 55) + 0.55 * canvas.spot((-0.5, 0.76), 0.05, 0.03, 30)
    deposits += 0.5 * canvas.spot((0.78, 0.36), 0.06, 0.03, 110) + 0.45 * canvas.spot((-0.8, -0.2), 0.05, 0.03)
    wax = canvas.blur((4 * (deposits * (0.9 + 0.6 * crumbs) - 0.4)).clip(0, 1), 0.004)
    canvas.paint((204, 148, 92), 0.55 * canvas.blur(deposits, 0.025))
    canvas.paint((178, 112, 60), 0.7 * wax)
    canvas.paint((242, 204, 150), wax * (0.4 + 0.25 * relief(rng, canvas.size, cells=40, octaves=2)))


def _paint_hairs(canvas: Canvas, rng: Generator) -> None:
    """Pale down, and a few dark hairs nearer the lens, all rooted outside the view."""
    pale: list[Stroke] = []
    dark: list[Stroke] = []
    for hairs in [pale] * 4 + [dark] * 2:
        angle = rng.uniform(1.7, 4.2)
        turns = angle + rng.choice((-1, 1)) * rng.uniform(0.08, 0.18) * np.array([0, 0.1, 2])
        radii = np.array([[1.45], [1.0], [rng.uniform(0.76, 0.92)]])
        shaft = rounded(radii * np.column_stack([np.cos(turns), np.sin(turns)]))
        hairs += [(shaft[i : i + 2], 0.005, 1 - 0.8 * i / len(shaft)) for i in range(len(shaft) - 1)]
    canvas.paint((250, 230, 212), 0.45 * canvas.strokes(pale, 0.003))
    canvas.paint((104, 66, 50), 0.6 * canvas.strokes(dark, 0.009))


def _pose(time: float, unsettled: float, *, ear_size: int, side: int) -> Floats:
    """The 2 x 3 map from the drawing to the view: a slow drift, and a hand's tremor of about 8 Hz."""

    def wave(hertz: float, phase: float = 0) -> float:
        return math.sin(math.tau * hertz * time + phase)

    x = 0.018 * wave(0.23) + 0.006 * wave(0.71, 1) + 0.0012 * wave(8.1) + 0.05 * unsettled
    y = 0.014 * wave(0.31, 2) + 0.005 * wave(0.83) + 0.0012 * wave(7.3, 1) - 0.04 * unsettled
    zoom = 1 + 0.02 * wave(0.19) - 0.12 * unsettled
    pose = cv2.getRotationMatrix2D((ear_size / 2, ear_size / 2), 2 * wave(0.17, 4) + 5 * unsettled, zoom)
    return pose + np.array([[0, 0, (side - ear_size) / 2 + x * side], [0, 0, (side - ear_size) / 2 + y * side]])

"""Synthetic clips of stills: a drifting camera, with stretches that are blurred, dark, glaring or off the drum.

They show nothing that their still does not, so each keeps its still's group.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from umbo.demo.clip import write_clip
from umbo.media import open_media
from umbo.training.augment.scenery import canal_wall, skin_colour
from umbo.view.crop import crop_view, disc
from umbo.view.field import find_field

SIZE = 256
FPS = 3
SECONDS = 4
CLEAR = "clear"
FAULTS = ("defocus", "shake", "dark", "glare", "canal")


def write_synthetic_clip(still, path, seed):
    """Write the clip, and return what each of its frames shows: CLEAR or one of FAULTS."""
    rng = np.random.default_rng(seed)
    with open_media(still) as media:
        pixels = next(media.frames()).rgb(640)
    scene = crop_view(pixels, find_field(pixels), SIZE).pixels.astype(np.float32) / 255
    # Stretches of two frames, of which one to five in six are spoiled.
    stretches = FPS * SECONDS // 2
    spoiled = rng.permutation(stretches) < rng.integers(1, stretches)
    states = np.repeat(np.where(spoiled, rng.choice(FAULTS, stretches), CLEAR), 2).tolist()
    write_clip(path, _frames(scene, states, rng), fps=FPS)
    return states


def _frames(scene, states, rng) -> Iterator[np.ndarray]:
    wall = canal_wall(SIZE, skin_colour(rng), rng)
    pose = np.zeros(4)
    for state in states:
        pose = 0.7 * pose + rng.normal(0, [4, 0.04, 0.02 * SIZE, 0.02 * SIZE])
        matrix = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), pose[0], 1.15 + pose[1])
        matrix[:, 2] += pose[2:]
        moved = cv2.warpAffine(scene, matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REFLECT)
        lit = _spoiled(moved, state, wall, rng) * rng.uniform(0.92, 1.08)
        lit += 0.006 * rng.standard_normal((SIZE, SIZE, 1), np.float32)
        yield (lit.clip(0, 1) * 255).astype(np.uint8) * disc(SIZE, 0.94)[..., None]


def _spoiled(picture, state, wall, rng):
    if state == "defocus":
        return cv2.GaussianBlur(picture, (0, 0), rng.uniform(4, 8))
    if state == "shake":
        smear = int(rng.integers(20, 40))
        return cv2.blur(picture, (smear, 3) if rng.random() < 0.5 else (3, smear))
    if state == "dark":
        return picture * rng.uniform(0.08, 0.2)
    if state == "glare":
        return picture * rng.uniform(1.8, 2.6)
    return wall if state == "canal" else picture

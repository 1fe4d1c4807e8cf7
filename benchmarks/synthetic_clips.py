"""Synthetic clips of stills: a drifting camera, with stretches that are blurred, dark, glaring or off the drum.

They show nothing that their still does not, so each keeps its still's group.

    python -m benchmarks.synthetic_clips FOLDER

writes one for each teaching photo, and FOLDER/labels.csv with its class and model-labelled drum features.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import DATA
from umbo.core.imaging.crop import crop_view, disc
from umbo.core.imaging.field import find_field
from umbo.io.media import open_media
from umbo.io.media.clip_writer import write_clip
from umbo.io.tables import read_table, write_table
from umbo.research.datasets.cases import read_cases
from umbo.research.datasets.groups import find_groups
from umbo.research.training.augment import canal_wall, skin_colour
from umbo.vocabulary import DRUM_FEATURES

SIZE = 256
FPS = 5
SECONDS = 4
FEATURES = Path(__file__).resolve().parents[1] / "labels" / "drum-features.csv"
CLEAR = "clear"
FAULTS = ("defocus", "shake", "dark", "glare", "canal")


def write_teaching_clips(folder):
    """Return the state of each frame, by clip."""
    folder.mkdir(parents=True, exist_ok=True)
    cases = read_cases(DATA / "teaching")
    features = {DATA / row.text("path"): row for row in read_table(FEATURES, required=["path"]).rows}
    rows, states = [], {}
    for at, (case, group) in enumerate(zip(cases, find_groups(cases), strict=True)):
        path = folder / f"synthetic-{at:03}.mp4"
        states[path] = write_synthetic_clip(case.path, path, seed=at)
        seen = {name: features[case.path].text(name) for name in DRUM_FEATURES}
        rows.append({"path": path.name, "label": case.label, "group": f"ear {group}", **seen})
    write_table(folder / "labels.csv", list(rows[0]), rows)
    return states


def write_synthetic_clip(still, path, seed):
    """Write the clip, and return what each of its frames shows: CLEAR or one of FAULTS."""
    rng = np.random.default_rng(seed)
    with open_media(still) as media:
        pixels = next(media.frames()).rgb(640)
    scene = crop_view(pixels, find_field(pixels), SIZE).pixels.astype(np.float32) / 255
    # One clear stretch of a fifth to nine tenths of the clip. Around it, each fault lasts two frames.
    pairs = FPS * SECONDS // 2
    states = rng.choice(FAULTS, pairs).tolist()
    length = rng.integers(2, pairs)
    start = rng.integers(pairs - length + 1)
    states[start : start + length] = [CLEAR] * length
    states = np.repeat(states, 2).tolist()
    write_clip(path, _frames(scene, states, rng), fps=FPS)
    return states


def _frames(scene, states, rng):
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
    if state == "canal":
        return wall
    haze = rng.uniform(0, 0.25)  # clear frames differ too, or a sampler would have nothing to choose
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.3, 1.5)) * (1 - haze) + 0.6 * haze


if __name__ == "__main__":
    write_teaching_clips(Path(sys.argv[1]))

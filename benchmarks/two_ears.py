"""Synthetic pictures of a normal and a diseased ear, and how often one ear alone is taken for several."""

import sys
from collections import Counter

import cv2
import numpy as np

import umbo
from benchmarks.measure import DATA, header, row
from benchmarks.other_cameras import reencoded, stripped
from umbo.core.model.runtime import on_all_cores
from umbo.io.media import find_media, open_media

PAIRS = 20
NORMAL = ("chile/test/Normal", "teaching/No_Effusion", "ohio/normal", "brazil/normal")
DISEASED = ("chile/test/Chronic otitis media", "teaching/AOM", "brazil/acute_otitis_media", "brazil/wax")
SOURCES = ("chile", "turkey", "teaching", "ohio", "brazil", "other-cameras", "unlabelled-ears")


def load(path):
    with open_media(path) as media:
        return next(media.frames()).rgb()


def sized(photo, height):
    return cv2.resize(photo, (round(photo.shape[1] * height / photo.shape[0]), height), interpolation=cv2.INTER_AREA)


def in_a_row(photos, gap=0, colour=0):
    margins = ((gap, gap), (gap, gap), (0, 0))
    return np.hstack([np.pad(sized(photo, 480), margins, constant_values=colour) for photo in photos])


def stacked(photos, *margin):
    return in_a_row([photo.swapaxes(0, 1) for photo in photos], *margin).swapaxes(0, 1)


def figure(normal, diseased):
    squares = [cv2.resize(photo, (480, 480)) for photo in (normal, normal[:, ::-1], diseased, normal[::-1])]
    return np.vstack([in_a_row(squares[:2], 8, 255), in_a_row(squares[2:], 8, 255)])


def inset(main, small, beside=0):
    screen, small = np.pad(sized(main, 720), ((0, 0), (beside, 0), (0, 0))), sized(small, 230)
    screen[-240:-10, 10 : 10 + small.shape[1]] = small
    return screen


LAYOUTS = {
    "Side by side": lambda *ears: in_a_row(ears),
    "Stacked": lambda *ears: stacked(ears[::-1]),
    "Side by side, on white": lambda *ears: in_a_row(ears[::-1], 30, 255),
    "Stacked, on grey": lambda *ears: stacked(ears, 20, 90),
    "Four panels": figure,
    "Borderless, edge to edge": lambda *ears: in_a_row(map(stripped, ears)),
    "Inset beside the main picture": lambda *ears: inset(*ears, beside=420),
    "Inset over its corner": inset,
}


def ears_read_as(folders, is_wanted, rng):
    paths = [path for folder in folders for path in rng.permutation(list(find_media(DATA / folder)))[:40]]
    photos = (load(path) for path in rng.permutation(paths))
    wanted = (photo for photo in photos if is_wanted(umbo.analyze(photo)))
    return [next(wanted) for _ in range(PAIRS)]


def main(seed=1):
    rng = np.random.default_rng(int(seed))
    normal = ears_read_as(NORMAL, lambda reading: reading.diagnosis == "normal", rng)
    diseased = ears_read_as(DISEASED, lambda reading: reading.diagnosis not in (None, "normal"), rng)
    header("Layout", "Pictures", "Read as several ears", "`read` as normal")
    for name, layout in LAYOUTS.items():
        pictures = (reencoded(np.ascontiguousarray(layout(*pair))) for pair in zip(normal, diseased, strict=True))
        readings = list(on_all_cores(umbo.analyze, pictures))
        row(name, PAIRS, sum(bool(one.stays) for one in readings), sum(one.diagnosis == "normal" for one in readings))
    header("Single ears", "Photos", "Read as several ears")
    for source in SOURCES:
        counts = Counter(bool(reading.stays) for reading in umbo.analyze_many(DATA / source))
        row(source, counts.total(), counts[True])


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Lay the frames of many recordings out on a map and cluster them, so that a person can judge a cluster at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from umbo.arrays import Floats
from umbo.errors import UmboError
from umbo.media import MediaError, open_media
from umbo.model.model import load_model
from umbo.model.runtime import on_all_cores
from umbo.progress import Progress, counted, silently
from umbo.view.crop import View, crop_view
from umbo.view.field import find_field
from umbo.view.quality import QUALITY_SIZE, judge

# Shaikh et al.'s numbers.
FRAMES_A_SECOND = 3
CLUSTERS = 100
FRAMES_SHOWN = 36

_FEWEST_FRAMES = 10
_FRAMES_A_CLUSTER = 5
_COMPONENTS = 50
_LONGEST_SIDE = 640

Onlooker = Callable[[Path, float, View], None]
"""Is shown each frame with its time, on several threads, so that nobody need decode it again."""


@dataclass(frozen=True, slots=True)
class MappedFrame:
    path: Path
    time_s: float
    cluster: int
    x: float
    y: float
    """On the map, from 0 to 1. Frames that look alike lie close together."""


def timed_views(recording: Path, size: int) -> Iterator[tuple[float, View]]:
    """The frames of a recording that go on the map, each with its time in seconds."""
    try:
        with open_media(recording) as media:
            for frame in media.frames(FRAMES_A_SECOND):
                pixels = frame.rgb(max(_LONGEST_SIDE, size))
                yield round(frame.time_s, 2), crop_view(pixels, find_field(pixels), size)
    except MediaError as error:
        raise MediaError(f'"{recording}": {error}') from error


def map_frames(
    recordings: Sequence[Path],
    *,
    clusters: int = CLUSTERS,
    seed: int = 0,
    progress: Progress = silently,
    onlooker: Onlooker | None = None,
) -> list[MappedFrame]:
    """Every sampled frame with its place and cluster. Few frames get fewer clusters than were asked for."""
    recordings = list(dict.fromkeys(recordings))
    moments, textures, qualities = [], [], []
    each = counted(on_all_cores(partial(_describe, onlooker), recordings), progress, "Mapping frames", len(recordings))
    for path, described in zip(recordings, each, strict=True):
        for time_s, texture, quality in described:
            moments.append((path, time_s))
            textures.append(texture)
            qualities.append(quality)
    if len(moments) < _FEWEST_FRAMES:
        raise UmboError(f"A map needs at least {_FEWEST_FRAMES} frames, and these recordings give {len(moments)}.")
    with progress("Laying out the map", 1) as advance:
        places = _laid_out(np.array(textures), np.array(qualities), seed)
        numbers = _clustered(places, min(clusters, len(places) // _FRAMES_A_CLUSTER), seed)
        advance(1)
    return [
        MappedFrame(path, time_s, number, round(x, 4), round(y, 4))
        for (path, time_s), number, (x, y) in zip(moments, numbers, places.tolist(), strict=True)
    ]


def shown_for(frames: Sequence[MappedFrame], cluster: int, count: int = FRAMES_SHOWN) -> list[MappedFrame]:
    """The frames by which a cluster is judged: evenly from its middle to its edge, so that strays show too."""
    members = [frame for frame in frames if frame.cluster == cluster]
    if not members:
        return []
    places = np.array([(frame.x, frame.y) for frame in members])
    outwards = np.linalg.norm(places - places.mean(axis=0), axis=1).argsort(kind="stable")
    return [members[outwards[round(at)]] for at in np.linspace(0, len(members) - 1, min(count, len(members)))]


def _describe(onlooker: Onlooker | None, recording: Path) -> list[tuple[float, Floats, tuple[float, ...]]]:
    model, described = load_model(), []
    for time_s, view in timed_views(recording, QUALITY_SIZE):
        described.append((time_s, model.encode(view.pixels)["texture"], astuple(judge(view))))
        if onlooker:
            onlooker(recording, time_s, view)
    return described


def _laid_out(textures: Floats, qualities: Floats, seed: int) -> Floats:
    """Texture and pixel quality count alike. By texture alone, frames gather by ear however blurred they are."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import minmax_scale, scale

    if not np.ptp(textures, axis=0).any():
        raise UmboError("Every frame is the same picture, so there is nothing to cluster.")
    main = PCA(min(_COMPONENTS, len(textures)), random_state=seed).fit_transform(textures)
    both = np.hstack([part / max(np.linalg.norm(part), 1e-9) for part in (main, scale(qualities))])
    tsne = TSNE(perplexity=min(30, (len(both) - 1) / 3), max_iter=500, random_state=seed)
    return minmax_scale(tsne.fit_transform(both / both.std()))


def _clustered(places: Floats, count: int, seed: int) -> list[int]:
    """Numbered along a walk to the nearest neighbour, so that one cluster looks much like the one before."""
    from sklearn.cluster import KMeans

    found = KMeans(min(count, len(np.unique(places, axis=0))), n_init=3, random_state=seed).fit(places)
    centres, here = dict(enumerate(found.cluster_centers_)), np.zeros(2)
    numbers: dict[int, int] = {}
    while centres:
        _, nearest = min((float(np.linalg.norm(centre - here)), label) for label, centre in centres.items())
        numbers[nearest], here = len(numbers) + 1, centres.pop(nearest)
    return [numbers[label] for label in found.labels_.tolist()]

"""Cluster the frames of many recordings, so that a person can accept or reject a cluster at a time."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from umbo.arrays import Floats
from umbo.core.imaging.crop import View, crop_view
from umbo.core.imaging.field import find_field
from umbo.core.imaging.quality import QUALITY_SIZE, judge
from umbo.core.model.model import load_model
from umbo.core.model.runtime import on_all_cores
from umbo.errors import UmboError
from umbo.io.media import MediaError, open_media
from umbo.io.tables import Row, read_table, write_table
from umbo.io.tables.header import ALIASES
from umbo.progress import Progress, counted, silently
from umbo.research.datasets.cases import seen_from
from umbo.vocabulary import spelling_key

# Shaikh et al.'s numbers.
FRAMES_A_SECOND = 3
CLUSTERS = 100
FRAMES_SHOWN = 36

_FEWEST_FRAMES = 10
_FRAMES_A_CLUSTER = 5
_COMPONENTS = 50
_LONGEST_SIDE = 640

_COLUMNS = ("path", "time_s", "cluster", "x", "y", "verdict")
_WORDS = {True: "accept", False: "reject", None: None}
_VERDICTS = {
    **dict.fromkeys(("accept", "accepted", "good", "keep"), True),
    **dict.fromkeys(("reject", "rejected", "bad", "discard"), False),
}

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


def timed_views(recording: Path, size: int) -> Iterator[tuple[float, View]]:
    """The frames of a recording that go on the map, each with its time in seconds."""
    try:
        with open_media(recording) as media:
            for frame in media.frames(FRAMES_A_SECOND):
                pixels = frame.rgb(max(_LONGEST_SIDE, size))
                yield round(frame.time_s, 2), crop_view(pixels, find_field(pixels), size)
    except MediaError as error:
        raise MediaError(f'"{recording}": {error}') from error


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
    """Texture and pixel quality count alike. By texture alone, frames cluster by ear however blurred they are."""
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


@dataclass(frozen=True, slots=True)
class ClusterLabels:
    frames: tuple[MappedFrame, ...]
    accepted: Mapping[int, bool]
    """By cluster. One that nobody has judged yet is missing."""


def write_cluster_labels(path: Path, labels: ClusterLabels, *, full_paths: bool = False) -> None:
    """A row for each frame, so that the verdicts outlive the encoder and the seed that made the clusters."""
    folder, recordings = path.parent.resolve(), {frame.path for frame in labels.frames}
    names = {one: str(one.resolve()) if full_paths else seen_from(folder, one.resolve()) for one in recordings}
    rows = (
        asdict(frame) | {"path": names[frame.path], "verdict": _WORDS[labels.accepted.get(frame.cluster)]}
        for frame in labels.frames
    )
    write_table(path, _COLUMNS, rows)


def read_cluster_labels(path: Path) -> ClusterLabels:
    """A verdict in any row of a cluster holds for all its frames."""
    table = read_table(path, required=["path", "time_s", "cluster", "verdict"], aliases={"path": ALIASES["path"]})
    frames: dict[tuple[Path, float], MappedFrame] = {}
    first_said: dict[int, tuple[bool, int]] = {}
    for row in table.rows:
        frame = _frame(row)
        if frames.setdefault((frame.path, frame.time_s), frame).cluster != frame.cluster:
            raise row.error("an earlier row puts this frame in another cluster. Remove one of the two.")
        if (verdict := _verdict(row)) is not None:
            earlier, number = first_said.setdefault(frame.cluster, (verdict, row.number))
            if earlier != verdict:
                said = f"{_WORDS[verdict]} here and {_WORDS[earlier]} in row {number}"
                raise row.error(f"cluster {frame.cluster} is marked {said}. Give a cluster one verdict.")
    return ClusterLabels(tuple(frames.values()), {cluster: verdict for cluster, (verdict, _) in first_said.items()})


def _frame(row: Row) -> MappedFrame:
    path, time_s, cluster = row.path("path"), row.number_in("time_s"), row.number_in("cluster")
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file can raise
        raise row.error(f'no file at "{row.text("path")}"')
    if time_s is None or time_s < 0:
        raise row.error(f'time_s "{row.text("time_s")}" is no time. Give the seconds from the start of the recording.')
    if cluster is None or cluster % 1:
        raise row.error(f'the cluster "{row.text("cluster")}" is not a whole number.')
    return MappedFrame(path.resolve(), time_s, int(cluster), row.number_in("x") or 0.0, row.number_in("y") or 0.0)


def _verdict(row: Row) -> bool | None:
    text = row.given("verdict")
    if text and spelling_key(text) not in _VERDICTS:
        raise row.error(f'the verdict "{text}" is not accept or reject.')
    return _VERDICTS[spelling_key(text)] if text else None

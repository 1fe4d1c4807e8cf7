"""The accepted and rejected frames from which the quality filter learns."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umbo.arrays import Rgb
from umbo.datasets.cluster_labels import read_cluster_labels
from umbo.datasets.frame_clusters import FRAMES_A_SECOND, timed_views
from umbo.errors import UmboError
from umbo.media.geometry import resized
from umbo.parallel import in_order
from umbo.training.recipe import Data


class Judged(NamedTuple):
    path: Path
    time_s: float
    is_accepted: bool


def judged_frames(table: Path) -> list[Judged]:
    """The frames of the clusters that have a verdict."""
    labels = read_cluster_labels(table)
    frames = [
        Judged(f.path, f.time_s, labels.accepted[f.cluster]) for f in labels.frames if f.cluster in labels.accepted
    ]
    require_both_verdicts(frames, f'"{table}"')
    return frames


def require_both_verdicts(frames: Sequence[Judged], source: str) -> None:
    for verdict, word in ((True, "accepted"), (False, "rejected")):
        if (count := len({frame.path for frame in frames if frame.is_accepted == verdict})) < 2:
            raise UmboError(
                f"{source} has {word} frames from {count} of its recordings. "
                "A quality filter needs both verdicts in at least two. Judge more clusters."
            )


def decoded(frames: Sequence[Judged], data: Data, view_size: int, size: int) -> Rgb:
    """On disk, and resized as a reading resizes them."""
    views = np.lib.format.open_memmap(data.work / "quality-frames.npy", "w+", np.uint8, (len(frames), size, size, 3))
    rows_of: defaultdict[Path, list[int]] = defaultdict(list)
    for row, frame in enumerate(frames):
        rows_of[frame.path].append(row)

    def decode(path: Path) -> None:
        rows = np.array(rows_of[path])
        wanted, gaps = np.array([frames[row].time_s for row in rows]), np.full(len(rows), 1 / FRAMES_A_SECOND)
        for time_s, view in timed_views(path, view_size):
            nearer = np.abs(wanted - time_s) < gaps
            views[rows[nearer]] = resized(view.pixels, (size, size))
            gaps[nearer] = np.abs(wanted - time_s)[nearer]
        if len(missing := wanted[gaps == 1 / FRAMES_A_SECOND]):
            raise UmboError(f'The quality labels name a frame at {missing[0]:g} s, and "{path}" has none there.')

    with data.progress("Decoding judged frames", len(rows_of)) as advance:
        for _ in in_order(decode, rows_of):
            advance(1)
    return views

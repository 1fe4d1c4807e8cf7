"""The table of accepted and rejected frame clusters, from which a quality filter learns."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from umbo.datasets.frame_clusters import MappedFrame
from umbo.datasets.paths import seen_from
from umbo.tables import Row, read_table, write_table
from umbo.tables.columns import ALIASES
from umbo.vocabulary import spelling_key

_COLUMNS = ("path", "time_s", "cluster", "x", "y", "verdict")
_WORDS = {True: "accept", False: "reject", None: None}
_VERDICTS = {
    **dict.fromkeys(("accept", "accepted", "good", "keep"), True),
    **dict.fromkeys(("reject", "rejected", "bad", "discard"), False),
}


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

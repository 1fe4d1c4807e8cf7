"""Shaikh et al.'s quality filter: a frame classifier that learns from accepted and rejected clusters."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from umbo.arrays import Integers, Mask, Rgb
from umbo.core.model.card import Card, QualityFilter
from umbo.core.model.runtime import Graph
from umbo.errors import UmboError
from umbo.io.files import written_whole
from umbo.io.media.frame import resized
from umbo.parallel import in_order
from umbo.research.datasets.clusters import FRAMES_A_SECOND, read_cluster_labels, timed_views
from umbo.research.stats.intervals import Bootstrap
from umbo.research.training.augment.stills import moved
from umbo.research.training.export import Exporter
from umbo.research.training.networks.layers import RESNET_18, Encoder
from umbo.research.training.networks.loops import Batch, Epochs, Learner, train_epochs
from umbo.research.training.recipe import Data, Fit
from umbo.research.training.workspace import key_of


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


_TEST_SHARE = 0.2


def left_out(groups: Integers, accepted: Mask, seed: int) -> Mask:
    """A fifth of the groups, but never the last one to teach a verdict."""
    teaching: list[set[int]] = [set(groups[accepted == verdict].tolist()) for verdict in (True, False)]
    order, chosen = np.random.default_rng(seed).permutation(np.unique(groups)).tolist(), set[int]()
    for group in order:
        if len(chosen) < max(1, round(_TEST_SHARE * len(order))) and all(own - chosen - {group} for own in teaching):
            chosen.add(group)
    if not chosen:
        raise UmboError("The quality labels cover too few different ears to test a filter on any. Add recordings.")
    return np.isin(groups, list(chosen))


def scored(is_bad: Mask, rejected: Mask, recordings: Integers, groups: Integers, most: float) -> dict[str, Any]:
    """For each frame's verdict, and for each recording's prompt to retake. To reject counts as positive."""
    _, first, own, sizes = np.unique(recordings, return_index=True, return_inverse=True, return_counts=True)
    needs_retake, prompted = (np.bincount(own, frames) / sizes >= most for frames in (is_bad, rejected))
    return {"frames": _rates(is_bad, rejected, groups), "recordings": _rates(needs_retake, prompted, groups[first])}


def _rates(truth: Mask, called: Mask, groups: Integers) -> dict[str, Any]:
    bootstrap = Bootstrap(groups)
    rates = {"sensitivity": bootstrap.share(called, truth), "specificity": bootstrap.share(~called, ~truth)}
    return {"n": len(truth), "bad": int(truth.sum())} | {name: rate and asdict(rate) for name, rate in rates.items()}


_BATCH_SIZE = 32
_LEARNING_SHARE = 0.8  # of the time that decoding leaves; the rest is for export and scoring


@dataclass(frozen=True, slots=True)
class LearnedFilter:
    graph: bytes
    results: dict[str, Any]


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(RESNET_18)
        self.head = nn.Linear(self.encoder.width, 1)

    def forward(self, views: Tensor) -> Tensor:
        return self.head(self.encoder(views))[:, 0]


class _Student(Learner):
    def __init__(self, accepted_share: float) -> None:
        super().__init__()
        self.classifier, self._odds_against = Classifier(), (1 - accepted_share) / accepted_share

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), 1e-3, fused=True)

    def forward(self, batch: Batch) -> Tensor:
        logits = self.classifier(batch["views"]).float()
        evening = logits.new_tensor(self._odds_against)
        return functional.binary_cross_entropy_with_logits(logits, batch["accepted"].float(), pos_weight=evening)


def learn_filter(
    frames: Sequence[Judged], data: Data, card: Card, limits: QualityFilter, *, epochs: int, seconds: float
) -> LearnedFilter:
    """Learns from four fifths of the recordings, and scores the exported graph on the others. It outlives a kill."""
    frames = [frame for frame in frames if frame.path not in data.withheld]
    require_both_verdicts(frames, "Without the test split's recordings, the table of quality labels")
    kept = data.work / f"quality-filter-{key_of(frames, data.examples, data.seed, card.size, limits, epochs)}.done"
    if not kept.exists():
        learned = _learned(frames, data, card, limits, epochs, time.monotonic() + seconds, kept.with_suffix(".pt"))
        with written_whole(kept) as stream:
            torch.save(asdict(learned), stream)
    return LearnedFilter(**torch.load(kept, weights_only=True))


def _learned(
    frames: Sequence[Judged], data: Data, card: Card, limits: QualityFilter, epochs: int, end: float, checkpoint: Path
) -> LearnedFilter:
    known = {example.path.resolve(): example.group for example in data.examples}
    groups = np.unique([known.get(frame.path, str(frame.path)) for frame in frames], return_inverse=True)[1]
    recordings = np.unique([str(frame.path) for frame in frames], return_inverse=True)[1]
    accepted = np.array([frame.is_accepted for frame in frames])
    is_tested = left_out(groups, accepted, data.seed)
    views = decoded(frames, data, card.size, limits.size)

    def load(rows: Integers, rng: Generator | None) -> Batch:
        assert rng is not None
        turned = [moved(views[row], degrees=90 * int(rng.integers(4)), mirror=rng.random() < 0.5) for row in rows]
        return {"views": torch.from_numpy(np.stack(turned)), "accepted": torch.from_numpy(accepted[rows])}

    torch.manual_seed(data.seed)
    student, taught = _Student(float(accepted[~is_tested].mean())), np.flatnonzero(~is_tested)
    fit = Fit("Learning the quality filter", data, card, taught, taught[:0], {}, data.seed, end, checkpoint)
    train_epochs(student, load, fit.hurried(_LEARNING_SHARE), Epochs(epochs, _BATCH_SIZE, cosine=True))
    graph = Exporter().encoder(student.classifier, size=limits.size, outputs=["accept_logit"])
    run = Graph(graph, "quality filter").run
    rejected = np.array([run(views[row][None])["accept_logit"].item() < 0 for row in np.flatnonzero(is_tested)])
    scores = scored(~accepted[is_tested], rejected, recordings[is_tested], groups[is_tested], limits.most_rejected)
    return LearnedFilter(graph, {**fit.record, "frames_taught": len(taught), **scores})

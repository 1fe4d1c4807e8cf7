"""Shaikh et al.'s quality filter: a frame classifier that learns from accepted and rejected clusters."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from umbo.arrays import Integers
from umbo.files import written_whole
from umbo.model.card import Card, QualityFilter
from umbo.model.runtime import Graph
from umbo.training.augment.geometry import moved
from umbo.training.export import Exporter
from umbo.training.networks.encoder import RESNET_18, Encoder
from umbo.training.networks.loops import Batch, Epochs, Learner, train_epochs
from umbo.training.recipe import Data, Fit
from umbo.training.video.quality_frames import Judged, decoded, require_both_verdicts
from umbo.training.video.quality_scores import left_out, scored
from umbo.training.workspace import key_of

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

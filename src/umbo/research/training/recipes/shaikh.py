"""Shaikh et al. 2024: a ResNet, an LSTM and attention predict drum features, and from those acute otitis media."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor

from umbo.arrays import Integers
from umbo.core.model.card import DIAGNOSIS, Card, FrameCount, QualityFilter, Thresholds
from umbo.core.model.file import ModelFile
from umbo.errors import UmboError
from umbo.research.training.export import Exporter
from umbo.research.training.networks import RESNET_18, Encoder
from umbo.research.training.plan import Scheme
from umbo.research.training.recipe import UNKNOWN, Dataset, Recipe, RecipeSettings, TrainingJob
from umbo.research.training.trainer import Batch, Epochs, train_epochs
from umbo.research.training.video.network import ClipHead, ClipNetwork, Recurrent
from umbo.research.training.video.quality_filter import LearnedFilter, judged_frames, learn_filter
from umbo.research.training.video.report import Tree, grow, keep_split, kept_splits, scores_of_split, write_report
from umbo.vocabulary import NO_AOM, Condition, includes

_CUT_OFF = 0.5


class ShaikhSettings(RecipeSettings):
    sampler: Literal["equal_width", "sharpest", "least_blurred", "most_contrast", "most_diverse"] = "most_diverse"
    frames: FrameCount = 8
    all_classes: bool = False
    """Keep the data's classes, where the paper has only acute otitis media and the rest."""
    decision: Literal["network", "tree"] = "network"
    tree_depth: int = Field(default=3, ge=1, le=5)
    backbone: str = RESNET_18
    frozen: bool = False
    """Leave the ResNet as it is, so that each frame is encoded once for all epochs and splits."""
    size: int = Field(default=224, ge=64, le=512)
    hidden: int = Field(default=64, ge=2, le=2048)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    feature_weight: float = Field(default=0.5, ge=0)
    """Of each labelled feature's loss, where the diagnosis has 1."""
    epochs: int = Field(default=20, ge=1)
    batch_size: int = Field(default=16, ge=2)
    learning_rate: float = Field(default=3e-3, gt=0)
    quality_labels: Path | None = None
    quality_size: int = Field(default=112, ge=64, le=512)
    quality_epochs: int = Field(default=3, ge=1)


class ShaikhRecipe(Recipe[ShaikhSettings, tuple[Encoder, ClipHead]]):
    settings_type = ShaikhSettings
    scheme = Scheme("repeats", 20)
    learns_findings = True

    def __init__(self, settings: ShaikhSettings) -> None:
        super().__init__(settings)
        self._exporter, self._limits = Exporter(), QualityFilter(size=settings.quality_size)
        self._judged = judged_frames(settings.quality_labels) if settings.quality_labels else []
        self._filter: LearnedFilter | None = None
        self._frozen = Encoder(settings.backbone) if settings.frozen else None
        self._vectors: list[Tensor] = []

    def card_fields(self) -> dict[str, Any]:
        fields = self.settings.model_dump(include={"size", "sampler", "frames"}) | {"head": "onnx"}
        return fields if self.settings.all_classes else fields | {"thresholds": Thresholds(read=_CUT_OFF)}

    def label_for(self, label: str) -> str:
        if self.settings.all_classes or label == Condition.ACUTE_OTITIS_MEDIA:
            return label
        if not includes(NO_AOM, label):
            raise UmboError(f"{label} does not tell whether an ear has acute otitis media. Add --exclude {label}.")
        return NO_AOM

    def prepare(self, data: Dataset, card: Card, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        if self.settings.decision == "tree" and len(card.outputs) == 1:
            raise UmboError("decision=tree needs drum features, and the data labels none.")
        if self._frozen:
            with data.progress("Encoding frames", len(data.examples)) as advance:
                for row in range(len(data.examples)):
                    self._vectors.append(self._frozen.vectors(data.views[row]))
                    advance(1)
                    if time.monotonic() > deadline:
                        raise UmboError("Encoding the frames leaves too little time to learn. Give more --minutes.")
        if self._judged:
            epochs, left_s = self.settings.quality_epochs, deadline - time.monotonic()
            self._filter = learn_filter(self._judged, data, card, self._limits, epochs=epochs, seconds=left_s)

    def trained(self, job: TrainingJob) -> tuple[Encoder, ClipHead]:
        settings, outputs = self.settings, job.card.outputs
        encoder = self._frozen or Encoder(settings.backbone)
        weights = {output.name: settings.feature_weight for output in outputs} | {DIAGNOSIS: 1.0}
        recurrent = Recurrent(encoder.width, settings.hidden, outputs, settings.dropout)
        network = ClipNetwork(None if self._frozen else encoder, recurrent, weights, settings.learning_rate)

        def load(rows: Integers, _: Generator | None) -> Batch:
            clips = [
                self._vectors[row] if self._frozen else torch.tensor(np.array(job.data.views[row])) for row in rows
            ]
            targets = {f"target.{name}": torch.from_numpy(job.targets[name][rows]) for name in weights}
            return {"frames": torch.cat(clips), "lengths": torch.tensor([len(clip) for clip in clips]), **targets}

        vectors = partial(self.vectors, encoder, job.data)
        labelled = np.flatnonzero(job.targets[DIAGNOSIS] != UNKNOWN)
        grown_on = np.intersect1d(labelled, job.train_rows) if len(outputs) > 1 else labelled[:0]
        tested = np.setdiff1d(labelled, job.train_rows)
        sooner = replace(job, deadline=job.deadline - _seconds_for(vectors, [*grown_on, *tested]))
        train_epochs(network, load, sooner, Epochs(settings.epochs, settings.batch_size, cosine=True))

        tree = None
        if len(grown_on):
            logits = recurrent.each(map(vectors, grown_on))
            root = grow(logits, job.targets[DIAGNOSIS][grown_on], outputs, settings.tree_depth)
            tree, job.record["tree"] = Tree(root, outputs), root.model_dump(mode="json")
        if len(tested):
            job.record["left_out"] = scores_of_split(recurrent.each(map(vectors, tested)), tree, job, tested)
        return encoder.cpu(), ClipHead(recurrent, tree if settings.decision == "tree" else None)

    def vectors(self, encoder: Encoder, data: Dataset, row: int) -> Tensor:
        return self._vectors[row] if self._frozen else encoder.vectors(data.views[row])

    def exported(self, trained: tuple[Encoder, ClipHead], job: TrainingJob) -> ModelFile:
        encoder, head = trained
        graph = self._frozen_graph if self._frozen else self._exporter.encoder(encoder, size=self.settings.size)
        names = [output.name for output in job.card.outputs]
        model = ModelFile(job.card, graph, {}, head=self._exporter.head(head, width=encoder.width, outputs=names))
        if len(job.train_rows) < len(job.data.examples):
            keep_split(job.record.pop("left_out", {}), job.checkpoint)
            return model
        if splits := kept_splits(job.checkpoint.parent):
            job.record["network_and_tree"] = splits
        if self._filter:  # on the final model alone, as it may have seen the ears that a split leaves out
            job.record["quality_filter"] = self._filter.results
            card = model.card.model_copy(update={"quality_filter": self._limits})
            return replace(model, card=card, quality_filter=self._filter.graph)
        return model

    @cached_property
    def _frozen_graph(self) -> bytes:
        assert self._frozen
        return self._exporter.encoder(self._frozen, size=self.settings.size)

    def report(self, model: ModelFile, folder: Path) -> None:
        write_report(model.card, folder)


def _seconds_for(work: Callable[[int], object], rows: Sequence[int]) -> float:
    """An estimate from a few rows, after one to warm up."""
    marks = []
    for row in rows[:5]:
        work(row)
        marks.append(time.monotonic())
    return len(rows) * float(np.diff(marks).mean()) if len(marks) > 1 else 0.0

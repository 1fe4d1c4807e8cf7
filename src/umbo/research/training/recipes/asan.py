"""The Asan Medical Center study: EfficientNet-B4 with one diagnosis and independent findings, five folds voting."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor, nn

from umbo.arrays import Integers, Rgb
from umbo.core.model.card import Output
from umbo.core.model.file import ModelFile
from umbo.research.training.augment import moved, stills
from umbo.research.training.export import Exporter, soft_voting
from umbo.research.training.networks import Encoder, head_arrays, loss_where_known
from umbo.research.training.plan import Scheme
from umbo.research.training.recipe import Recipe, RecipeSettings, TrainingJob
from umbo.research.training.trainer import Batch, Epochs, Learner, train_epochs


class AsanSettings(RecipeSettings):
    backbone: str = "efficientnet_b4.ra2_in1k"
    size: int = Field(default=256, ge=32, le=1024)
    epochs: int = Field(default=200, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    halve_after: int = Field(default=50, ge=1)
    """Epochs without a lower validation loss."""
    batch_size: int = Field(default=16, ge=2)


def augmented(view: Rgb, rng: Generator) -> Rgb:
    size = len(view)
    across, down = rng.uniform(-0.2, 0.2, 2)
    view = moved(
        view, degrees=rng.uniform(-90, 90), zoom=rng.uniform(1, 1.2), shift=(across, down), mirror=rng.random() < 0.5
    )
    coarse = round(size * rng.uniform(0.5, 1))
    view = cv2.resize(cv2.resize(view, (coarse, coarse), interpolation=cv2.INTER_AREA), (size, size))
    return np.asarray(cv2.convertScaleAbs(view, alpha=rng.uniform(0.8, 1.2)))


class AsanNetwork(Learner):
    """A softmax over `no` and `yes` is a sigmoid, so a finding's loss is the paper's binary cross-entropy."""

    def __init__(self, encoder: Encoder, outputs: Sequence[Output], settings: AsanSettings) -> None:
        super().__init__()
        self.settings, self.encoder, self.names = settings, encoder, [output.name for output in outputs]
        self.heads: Any = nn.ModuleList(nn.Linear(encoder.width, len(output.classes)) for output in outputs)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.settings.learning_rate, fused=True)

    def forward(self, batch: Batch) -> Tensor:
        vectors = self.encoder(batch["views"])
        losses = [loss_where_known(head(vectors), batch["targets"][:, at]) for at, head in enumerate(self.heads)]
        return torch.stack(losses).sum()


class AsanRecipe(Recipe[AsanSettings, AsanNetwork]):
    settings_type = AsanSettings
    scheme = Scheme("folds", 5)
    validation_share = 0.25
    learns_findings = True
    is_ensemble = True

    def __init__(self, settings: AsanSettings) -> None:
        super().__init__(settings)
        self._pretrained, self._exporter = Encoder(settings.backbone), Exporter()

    def card_fields(self) -> dict[str, Any]:
        return {"size": self.settings.size, "crop": "field"}

    def trained(self, job: TrainingJob) -> AsanNetwork:
        settings = self.settings
        network = AsanNetwork(deepcopy(self._pretrained), job.card.outputs, settings)
        targets = np.column_stack([job.targets[name] for name in network.names])

        def load(rows: Integers, rng: Generator | None) -> Batch:
            views = stills(job.data.views, rows, augmented, rng)
            return {"views": torch.from_numpy(views), "targets": torch.from_numpy(targets[rows])}

        train_epochs(network, load, job, Epochs(settings.epochs, settings.batch_size, halve_after=settings.halve_after))
        return network

    def exported(self, network: AsanNetwork, job: TrainingJob) -> ModelFile:
        encoder = self._exporter.encoder(network.encoder, size=self.settings.size)
        return ModelFile(job.card, encoder, head_arrays(dict(zip(network.names, network.heads, strict=True))))

    def join(self, models: Sequence[ModelFile]) -> ModelFile:
        ensemble = soft_voting(models)
        records: list[dict[str, Any]] = [model.card.results for model in models]
        results = {
            **ensemble.card.results,
            "epochs": round(float(np.mean([record["epochs"] for record in records])), 2),
            "stopped_by": "time" if any(record["stopped_by"] == "time" for record in records) else "schedule",
        }
        return replace(ensemble, card=ensemble.card.model_copy(update={"results": results}))

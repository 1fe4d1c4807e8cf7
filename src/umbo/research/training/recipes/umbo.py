"""The bundled model's recipe: ConvNeXt-Tiny and DINOv2-Small, tuned on photos as other cameras would take them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from umbo.arrays import Floats
from umbo.core.model.card import DIAGNOSIS, Card, DetectorLimits
from umbo.core.model.file import ModelFile
from umbo.core.model.model import head_names
from umbo.research.training import recipe
from umbo.research.training.bundled import close_up, first_look
from umbo.research.training.bundled.dataset import FoldDataset, build_bank
from umbo.research.training.bundled.fitting import Student, fit_detector
from umbo.research.training.bundled.member import BATCH_SIZE, Settings, members_of
from umbo.research.training.bundled.network import Network
from umbo.research.training.export import Exporter
from umbo.research.training.export.rounding import round_weights
from umbo.research.training.networks.layers import head_arrays
from umbo.research.training.networks.loops import train_steps
from umbo.research.training.plan import Scheme

__all__ = ["Recipe", "Settings"]

_LEVELS = 16  # at which two networks pack into the 35 MB that the bundled file may take


class Recipe(recipe.Recipe[Settings]):
    scheme = Scheme("few-sites")
    needs_whole_frames = True
    has_detector = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._members = members_of(settings)
        self.closing_s = 60.0 if settings.close_up_steps else 15.0

    def card_fields(self) -> dict[str, Any]:
        fields = {"size": first_look.SIZE, "second_look": True}
        backbones = {"backbone": first_look.BACKBONE}
        if self.settings.close_up_steps:
            fields["close_up_size"], backbones["close_up_backbone"] = close_up.SIZE, close_up.BACKBONE
        return {**fields, "options": backbones}

    def prepare(self, data: recipe.Data, card: Card, seconds: float) -> None:
        has_outlines = any(example.ellipses is not None for example in data.examples)
        self._detects = has_outlines and not all(example.is_ear for example in data.examples)
        shots = sum(member.shots for member in self._members)
        self._banks = [build_bank(data, one, seconds=seconds * one.shots / shots) for one in self._members]
        self._exporter = Exporter()

    def learn(self, fit: recipe.Fit) -> ModelFile:
        taught = np.isin(np.arange(len(fit.data.examples)), fit.taught)
        lessons = [FoldDataset(bank, fit.data.examples, taught) for bank in self._banks]
        students = [self._taught(at, own, fit) for at, own in enumerate(lessons)]
        fit.record.update(shots=len(self._banks[0].owner))
        if len(students) > 1:
            for student, own in zip(students, lessons, strict=True):
                round_weights(student.network, own.sample(), _LEVELS)

        arrays = _joined_head(students)
        if self._detects:
            arrays |= fit_detector(students[0].network, lessons[0], fit.seed)
        card = fit.card.model_copy(update={"detector": DetectorLimits() if self._detects else None})
        return ModelFile(card, arrays=arrays, **self._graphs(*(student.network for student in students)))

    def _taught(self, at: int, lessons: FoldDataset, fit: recipe.Fit) -> Student:
        member = self._members[at]
        own = fit.hurried(member.cost / sum(one.cost for one in self._members[at:]))
        if not member.detects:
            own = own.part(member.name)
        torch.manual_seed(fit.seed)
        student = Student(member, lessons, self.settings)
        steps = train_steps(student, lessons.batches(fit.seed), own, steps=member.steps)
        own.record["epochs"] = round(steps * BATCH_SIZE / len(fit.taught), 2)
        return student

    def _graphs(self, first: Network, second: Network | None = None) -> dict[str, bytes]:
        export = partial(self._exporter.encoder, quantise=True)
        return {
            "encoder": export(
                first_look.WholeViewEncoder(first), size=first_look.SIZE, outputs=first_look.WholeViewEncoder.OUTPUTS
            ),
            "close_up": export(close_up.CloseUpEncoder(second), size=close_up.SIZE) if second else b"",
        }


def _joined_head(students: Sequence[Student]) -> dict[str, Floats]:
    """One linear head over the networks' vectors, side by side, that gives the mean of their logits."""
    weights, bias = head_names(DIAGNOSIS)
    heads = [head_arrays({DIAGNOSIS: student.head}) for student in students]
    return {
        weights: np.hstack([head[weights] for head in heads]) / len(heads),
        bias: np.mean([head[bias] for head in heads], axis=0),
    }

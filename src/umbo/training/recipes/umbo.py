"""The bundled model's recipe: ConvNeXt-Tiny's last six blocks, tuned on photos as other cameras would take them."""

from typing import Any

import numpy as np

from umbo.model.card import DIAGNOSIS, Card, Scouting
from umbo.model.file import ModelFile
from umbo.model.model import CLASS_MEANS
from umbo.training import recipe
from umbo.training.bundled.bank import build_bank
from umbo.training.bundled.network import BACKBONE, SIZE, Encoder
from umbo.training.bundled.objective import BATCH_SIZE, Lessons, Settings, Student
from umbo.training.bundled.scouting import fit_scout
from umbo.training.bundled.summary import summarise
from umbo.training.export import Exporter
from umbo.training.networks.layers import head_arrays
from umbo.training.networks.loops import train_steps
from umbo.training.plan import Scheme

__all__ = ["Recipe", "Settings"]


class Recipe(recipe.Recipe[Settings]):
    scheme = Scheme("few-sites")
    needs_whole_frames = True
    can_scout = True
    closing_s = 15.0

    def card_fields(self) -> dict[str, Any]:
        return {"size": SIZE, "second_look": True, "options": {"backbone": BACKBONE}}

    def prepare(self, data: recipe.Data, card: Card, seconds: float) -> None:
        has_outlines = any(example.ellipses is not None for example in data.examples)
        self._scouts = has_outlines and not all(example.is_ear for example in data.examples)
        self._bank = build_bank(data, shots=self.settings.shots, seconds=seconds)
        self._exporter = Exporter()

    def learn(self, fit: recipe.Fit) -> ModelFile:
        examples = fit.data.examples
        lessons = Lessons(self._bank, examples, np.isin(np.arange(len(examples)), fit.taught))
        student = Student(lessons, self.settings)
        steps = train_steps(student, lessons.batches(fit.seed), fit, steps=self.settings.steps)
        fit.record.update(epochs=round(steps * BATCH_SIZE / len(fit.taught), 2), shots=len(self._bank.owner))

        summary = summarise(student.tail, lessons, shots_a_photo=3 if self._scouts else 1)
        arrays = head_arrays({DIAGNOSIS: student.head}) | {CLASS_MEANS: summary.class_means()}
        if self._scouts:
            arrays |= fit_scout(summary, fit.seed)
        encoder = self._exporter.encoder(Encoder(student.tail), size=SIZE, outputs=Encoder.OUTPUTS, quantise=True)
        return ModelFile(
            fit.card.model_copy(update={"scouting": Scouting() if self._scouts else None}), encoder, arrays
        )

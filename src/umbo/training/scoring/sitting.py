"""One model's opinions of ears that it has not seen, beside their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats
from umbo.model.calibration import Trial
from umbo.model.card import Card, Output
from umbo.training.inputs.audit import Checked
from umbo.training.inputs.labels import answer_to
from umbo.training.scoring.calibration import Outcome
from umbo.training.scoring.opinions import Opinion


@dataclass(frozen=True, slots=True)
class Sitting:
    card: Card
    files: Sequence[Checked]
    opinions: Sequence[Opinion]

    def outcome(self) -> Outcome:
        diagnosis, *others = self.card.outputs
        findings = {output.name: self._trial(output) for output in others}
        return Outcome(self._trial(diagnosis), self._signs(of_ears=True), self._signs(of_ears=False), findings)

    def _trial(self, output: Output) -> Trial:
        scored = [
            (opinion.logits[output.name], answer)
            for file, opinion in zip(self.files, self.opinions, strict=True)
            if opinion.logits and (answer := answer_to(output.name, file.item.example))
        ]
        logits = np.reshape([logits for logits, _ in scored], (len(scored), len(output.classes)))
        return Trial(output.classes, logits, [answer for _, answer in scored])

    def _signs(self, *, of_ears: bool) -> Floats:
        pairs = zip(self.files, self.opinions, strict=True)
        signs = [one.ear_signs for file, one in pairs if one.ear_signs and file.item.example.is_ear == of_ears]
        return np.reshape(signs, (-1, 3))

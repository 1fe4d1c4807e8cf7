"""Fit a temperature and thresholds to scores on ears that the weights have not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats
from umbo.core.model.card import Thresholds
from umbo.core.model.model import softmax
from umbo.vocabulary import HARMLESS, SERIOUS, Condition

_TEMPERATURES = np.geomspace(0.4, 5, 61)
_MOST_MISSED = 0.02
_MOST_HIDDEN = 0.005
_STRICTEST = 0.95


@dataclass(frozen=True, slots=True)
class HeldOutLogits:
    """One model's scores for ears that it did not learn from."""

    classes: tuple[str, ...]
    logits: Floats
    """Ears x classes."""
    labels: Sequence[str]

    def probabilities(self, temperature: float) -> Floats:
        return softmax(self.logits / temperature)

    def loss(self, temperature: float) -> float:
        """The mean log loss over the ears whose class the model knows."""
        rows = [row for row, label in enumerate(self.labels) if label in self.classes]
        columns = [self.classes.index(self.labels[row]) for row in rows]
        return float(-np.log(self.probabilities(temperature)[rows, columns] + 1e-9).mean()) if rows else 0.0


def fit_temperature(trials: Sequence[HeldOutLogits]) -> float:
    """Each trial counts the same, however many ears it has."""
    return round(float(min(_TEMPERATURES, key=lambda t: sum(trial.loss(t) for trial in trials))), 3)


def fit_thresholds(trials: Sequence[HeldOutLogits], temperature: float, floor: Thresholds) -> Thresholds:
    """Raise the levels of the harmless answers, and lower none.

    At most 2% of the diseased ears may pass as normal, and 0.5% of the seriously diseased as each of the others.
    """

    def level(answer: str, is_missed: Callable[[str], bool], most: float) -> float:
        missed = [
            trial.probabilities(temperature)[rows, trial.classes.index(answer)]
            for trial in trials
            if answer in trial.classes and any(rows := [is_missed(label) for label in trial.labels])
        ]
        found = floor.to_read(answer)
        while missed and found < _STRICTEST and np.mean([(shares >= found).mean() for shares in missed]) > most:
            found = round(found + 0.01, 2)
        return found

    normal = level(Condition.NORMAL, lambda label: label != Condition.NORMAL, _MOST_MISSED)
    others = {
        answer.value: found
        for answer in HARMLESS
        if answer != Condition.NORMAL
        and (found := level(answer, lambda label: label in SERIOUS, _MOST_HIDDEN)) > floor.to_read(answer)
    }
    return floor.model_copy(update={"normal": normal, "by_class": floor.by_class | others})

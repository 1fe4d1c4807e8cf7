"""From one ear's vectors, in time order, to the logits of each output."""

from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats
from umbo.model.card import DIAGNOSIS, Output
from umbo.model.file import ModelError, ModelFile
from umbo.model.runtime import Graph

_NEVER = -20.0  # stands for the logarithm of a tree's or a vote's zero


def head_names(output: str) -> tuple[str, str]:
    """The arrays of an output's linear head: classes x width, and classes."""
    return f"{output}.weights", f"{output}.bias"


class LinearHead:
    """Reads the mean of the vectors."""

    def __init__(self, file: ModelFile) -> None:
        self._layers = {}
        for output in file.card.outputs:
            weights, bias = (file.arrays.get(name, np.empty(0)) for name in head_names(output.name))
            if weights.ndim != 2 or not weights.shape[:1] == bias.shape == (len(output.classes),):
                raise ModelError(f'The model has no head that fits the classes of its output "{output.name}".')
            self._layers[output.name] = weights, bias
        self.diagnosis_weights = self._layers[DIAGNOSIS][0]

    def logits(self, vectors: Floats) -> dict[str, Floats]:
        if any(weights.shape[1:] != vectors.shape[1:] for weights, _ in self._layers.values()):
            raise ModelError("The model's encoder does not give the vector that its head takes.")
        mean = vectors.mean(axis=0)
        return {name: weights @ mean + bias for name, (weights, bias) in self._layers.items()}


@dataclass(frozen=True, slots=True)
class GraphHead:
    """Takes frames x width, and gives logits or log probabilities under the name of each output."""

    graph: Graph
    outputs: tuple[Output, ...]

    def logits(self, vectors: Floats) -> dict[str, Floats]:
        results = self.graph.run(vectors.astype(np.float32))
        found = {output.name: results.get(output.name, np.empty(0)).ravel() for output in self.outputs}
        for output in self.outputs:
            if len(found[output.name]) != len(output.classes):
                raise ModelError(f'The model\'s head does not give one number for each class of "{output.name}".')
        return {name: np.where(np.isneginf(logits), _NEVER, logits) for name, logits in found.items()}

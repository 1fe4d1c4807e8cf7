"""What a trained network sees in a sample of its own lessons."""

from dataclasses import dataclass

import numpy as np
import torch

from umbo.arrays import Floats, Integers
from umbo.training.bundled.lessons import Lessons
from umbo.training.bundled.network import Network
from umbo.training.networks.hardware import mixed_precision

_MOST_SHOTS = 4500


@dataclass(frozen=True, slots=True)
class Summary:
    """One row a shot, with the shots of a photo next to each other."""

    rows: Integers
    """In the bank."""
    labels: Integers
    class_count: int
    vectors: Floats

    def class_means(self) -> Floats:
        """A class without a shot gets the overall mean."""
        own = [self.vectors[self.labels == label] for label in range(self.class_count)]
        return np.stack([(vectors if len(vectors) else self.vectors).mean(axis=0) for vectors in own])


def summarise(network: Network, lessons: Lessons, *, shots_a_photo: int) -> Summary:
    rows, owner = lessons.labelled, lessons.bank.owner
    rank = np.arange(len(rows)) - np.searchsorted(owner[rows], owner[rows])
    rows = rows[rank < shots_a_photo]
    if len(rows) > _MOST_SHOTS:
        photos = np.unique(owner[rows])
        kept = photos[np.linspace(0, len(photos) - 1, len(photos) * _MOST_SHOTS // len(rows)).astype(int)]
        rows = rows[np.isin(owner[rows], kept)]
    with torch.inference_mode(), mixed_precision("cpu"):
        vectors = np.concatenate([network(inputs).vector.float().numpy() for inputs in lessons.inputs(rows)])
    return Summary(rows, lessons.labels[rows], len(lessons.classes), vectors)

"""What a trained tail sees in a sample of its own lessons."""

from dataclasses import dataclass

import numpy as np
import torch

from umbo.arrays import Floats, Integers
from umbo.training.bundled.network import Tail
from umbo.training.bundled.objective import Lessons
from umbo.training.networks.hardware import mixed_precision

_MOST_SHOTS = 4500
_BATCH = 16


@dataclass(frozen=True, slots=True)
class Summary:
    """One row a shot, with the shots of a photo next to each other."""

    owner: Integers
    labels: Integers
    class_count: int
    textures: Floats
    vectors: Floats

    def class_means(self) -> Floats:
        """A class without a shot gets the overall mean."""
        own = [self.vectors[self.labels == label] for label in range(self.class_count)]
        return np.stack([(vectors if len(vectors) else self.vectors).mean(axis=0) for vectors in own])


def summarise(tail: Tail, lessons: Lessons, *, shots_a_photo: int) -> Summary:
    rows, owner = lessons.labelled, lessons.bank.owner
    rank = np.arange(len(rows)) - np.searchsorted(owner[rows], owner[rows])
    rows = rows[rank < shots_a_photo]
    if len(rows) > _MOST_SHOTS:
        photos = np.unique(owner[rows])
        kept = photos[np.linspace(0, len(photos) - 1, len(photos) * _MOST_SHOTS // len(rows)).astype(int)]
        rows = rows[np.isin(owner[rows], kept)]
    textures, vectors = [], []
    for start in range(0, len(rows), _BATCH):
        hidden = torch.from_numpy(lessons.bank.trunk[rows[start : start + _BATCH]]).float()
        with torch.inference_mode(), mixed_precision("cpu"):
            vectors.append(tail(hidden).vector.float().numpy())
        textures.append(hidden.mean(dim=(1, 2)).numpy())
    return Summary(
        owner[rows], lessons.labels[rows], len(lessons.classes), np.concatenate(textures), np.concatenate(vectors)
    )

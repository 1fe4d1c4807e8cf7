"""The part of a bank that one fold learns from."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from umbo.arrays import Floats, Integers, Mask
from umbo.training.bundled.bank import Bank
from umbo.training.bundled.member import BATCH_SIZE
from umbo.training.examples import Example, weights_by_ear
from umbo.training.networks.loops import Batch
from umbo.training.recipe import UNKNOWN

_SAMPLE = 128
_READ_AT_ONCE = 16


class Lessons:
    """The shots that one fold may learn from, with their targets."""

    def __init__(self, bank: Bank, examples: Sequence[Example], taught: Mask) -> None:
        self.bank, owner = bank, bank.owner
        own = [example for example, is_taught in zip(examples, taught, strict=True) if is_taught]
        self.classes = tuple(sorted({e.label for e in own if e.label is not None}))
        index: dict[str | None, int] = {label: at for at, label in enumerate(self.classes)}
        self.is_ear = np.array([example.is_ear for example in examples])[owner]
        labels = np.array([index.get(example.label, UNKNOWN) for example in examples])[owner]
        self.labels = np.where(bank.shows_diagnosis > 0, labels, UNKNOWN)
        self.weights = (weights_by_ear(examples) * taught)[owner]
        _, sites = np.unique([example.site for example in examples], return_inverse=True)
        self.sites = sites[owner]
        self.labelled = np.flatnonzero((self.weights > 0) & (self.labels != UNKNOWN))

    def site_offsets(self) -> Floats:
        """Site x class: how much likelier each class is at each site than overall, as a logit.

        Training adds these to the scores, so the network gains nothing by recognising the camera.
        """
        counts = np.zeros((self.sites.max() + 1, len(self.classes)))
        np.add.at(counts, (self.sites[self.labelled], self.labels[self.labelled]), self.weights[self.labelled])
        overall = counts.sum(axis=0) / counts.sum()
        at_site = counts / counts.sum(axis=1, keepdims=True).clip(1e-9)
        return np.log(0.9 * at_site / overall.clip(1e-9) + 0.1)

    def first_head(self, width: int) -> nn.Linear:
        """A linear head on frozen features, so that fine-tuning starts without tearing them up."""
        vectors = self.bank.pretrained[self.labelled].astype(np.float32)
        mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 1e-3
        weights = self.weights[self.labelled]
        fitted = LogisticRegression(C=0.003, tol=1e-2).fit(
            (vectors - mean) / spread, self.labels[self.labelled], weights / weights.mean()
        )
        head = nn.Linear(width, len(self.classes))
        weight, bias = np.zeros(head.weight.shape), np.zeros(head.bias.shape)
        rows = fitted.classes_[-len(fitted.coef_) :]  # two classes give one row, for the second
        weight[rows, : len(mean)] = fitted.coef_ / spread
        bias[rows] = fitted.intercept_ - fitted.coef_ @ (mean / spread)
        head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        return head

    def batches(self, seed: int) -> Iterator[Batch]:
        rng = np.random.default_rng(seed)
        targets = {
            "inputs": self.bank.inputs,
            "regions": self.bank.regions,
            "drum_seen": self.bank.drum_seen,
            "is_ear": self.is_ear,
        }
        while True:
            epoch = rng.permutation(
                np.flatnonzero(
                    rng.random(len(self.weights)) < self.weights / np.quantile(self.weights[self.weights > 0], 0.75)
                )
            )
            for rows in np.array_split(epoch, max(1, len(epoch) // BATCH_SIZE)):
                batch = {name: torch.from_numpy(values[rows]).float() for name, values in targets.items()}
                yield batch | {
                    "label": torch.from_numpy(self.labels[rows]),
                    "site": torch.from_numpy(self.sites[rows]),
                }

    def inputs(self, rows: Integers) -> Iterator[Tensor]:
        for start in range(0, len(rows), _READ_AT_ONCE):
            yield torch.from_numpy(self.bank.inputs[rows[start : start + _READ_AT_ONCE]]).float()

    def sample(self) -> Iterator[Tensor]:
        """The inputs of a few shots from all over the lessons."""
        rows = np.flatnonzero(self.weights > 0)
        return self.inputs(rows[:: max(1, len(rows) // _SAMPLE)])

"""What the `umbo` recipe's tail learns from a bank of shots, and with which losses."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from pydantic import Field
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from umbo.arrays import Floats, Mask
from umbo.training.bundled.bank import Bank
from umbo.training.bundled.network import VECTOR_WIDTH, WIDTH, Tail
from umbo.training.examples import Example, weights_by_ear
from umbo.training.networks.loops import Batch, Learner
from umbo.training.recipe import UNKNOWN, BaseSettings

BATCH_SIZE = 24


class Settings(BaseSettings):
    shots: int = Field(default=4000, ge=100)
    """How many augmented shots to make. Each takes 150 kB of disk while the run lasts."""
    steps: int = Field(default=250, ge=1)
    learning_rate: float = Field(default=1e-4, gt=0)
    smoothing: float = Field(default=0.1, ge=0, lt=1)
    drop_path: float = Field(default=0.1, ge=0, lt=1)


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

    def first_head(self) -> nn.Linear:
        """A linear head on frozen features, so that fine-tuning starts without tearing them up."""
        vectors = self.bank.pretrained[self.labelled].astype(np.float32)
        mean, spread = vectors.mean(axis=0), vectors.std(axis=0) + 1e-3
        weights = self.weights[self.labelled]
        fitted = LogisticRegression(C=0.003, tol=1e-2).fit(
            (vectors - mean) / spread, self.labels[self.labelled], weights / weights.mean()
        )
        head = nn.Linear(VECTOR_WIDTH, len(self.classes))
        weight, bias = np.zeros(head.weight.shape), np.zeros(head.bias.shape)
        rows = fitted.classes_[-len(fitted.coef_) :]  # two classes give one row, for the second
        weight[rows, :WIDTH], bias[rows] = fitted.coef_ / spread, fitted.intercept_ - fitted.coef_ @ (mean / spread)
        head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        return head

    def batches(self, seed: int) -> Iterator[Batch]:
        rng = np.random.default_rng(seed)
        targets = {
            "trunk": self.bank.trunk,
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


class Student(Learner):
    site_offsets: Tensor

    def __init__(self, lessons: Lessons, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.tail = Tail(settings.drop_path)
        self.head = lessons.first_head()
        self.register_buffer("site_offsets", torch.tensor(lessons.site_offsets()).float())

    def optimiser(self) -> torch.optim.Optimizer:
        rate = self.settings.learning_rate
        body = [p for n, p in self.tail.named_parameters() if p.requires_grad and not n.startswith("heads")]
        groups = [
            {"params": body, "lr": rate, "weight_decay": 0.05},
            {"params": list(self.head.parameters()), "lr": 2e-4, "weight_decay": 0.05},
            {"params": list(self.tail.heads.parameters()), "lr": 1.5e-3, "weight_decay": 0.05},
        ]
        return torch.optim.AdamW(groups, fused=True)

    def forward(self, batch: Batch) -> Tensor:
        seen = self.tail(batch["trunk"])
        settings, labelled = self.settings, batch["label"] != UNKNOWN
        logits = self.head(seen.vector).float()
        diagnosis = functional.cross_entropy(
            logits + self.site_offsets[batch["site"]],
            batch["label"],
            ignore_index=UNKNOWN,
            label_smoothing=settings.smoothing,
            reduction="sum",
        ) / labelled.sum().clamp(1)
        # A close-up of canal wall is an ear only just, and must not teach that all skin is one.
        plain = torch.where(labelled | (batch["is_ear"] == 0), 1.0, 0.25)
        ear = functional.binary_cross_entropy_with_logits(seen.ear.float(), batch["is_ear"] * 0.98 + 0.01, plain)
        lesions_count_more = torch.tensor([1.0, 2.0, 4.0, 4.0, 4.0], device=ear.device)[:, None, None]
        regions = _where_known(seen.regions, batch["regions"], lesions_count_more)
        return diagnosis + ear + 0.5 * _where_known(seen.drum_seen, batch["drum_seen"]) + 3 * regions


def _where_known(logits: Tensor, target: Tensor, positive_weight: Tensor | None = None) -> Tensor:
    known = ~target.isnan()
    losses = functional.binary_cross_entropy_with_logits(
        logits.float(), target.nan_to_num(), reduction="none", pos_weight=positive_weight
    )
    return (losses * known).sum() / known.sum().clamp(1)

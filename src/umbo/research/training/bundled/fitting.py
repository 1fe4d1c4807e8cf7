"""The losses with which the `umbo` recipe's networks learn, and the arrays that its detector needs."""

import numpy as np
import torch
from scipy.linalg import eigh
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn import functional

from umbo.arrays import Floats, Integers
from umbo.core.model.detector import appearance, unit
from umbo.research.training.bundled.dataset import FoldDataset
from umbo.research.training.bundled.member import Member, Settings
from umbo.research.training.bundled.network import Network
from umbo.research.training.networks.hardware import mixed_precision
from umbo.research.training.networks.layers import loss_where_known
from umbo.research.training.networks.loops import Batch, Learner
from umbo.research.training.recipe import UNKNOWN


class Student(Learner):
    site_offsets: Tensor

    def __init__(self, member: Member, lessons: FoldDataset, settings: Settings) -> None:
        super().__init__()
        self._rate, self._smoothing = member.learning_rate, settings.smoothing
        self.network = member.network(settings.drop_path)
        self.head = lessons.first_head(self.network.vector_width)
        self.register_buffer("site_offsets", torch.tensor(lessons.site_offsets()).float())

    def optimiser(self) -> torch.optim.Optimizer:
        groups = [
            *self.network.rates(self._rate),
            {"params": list(self.head.parameters()), "lr": 2e-4},
            {"params": list(self.network.heads.parameters()), "lr": 1.5e-3},
        ]
        return torch.optim.AdamW(groups, weight_decay=0.05, fused=True)

    def forward(self, batch: Batch) -> Tensor:
        seen = self.network(batch["inputs"])
        logits = self.head(seen.vector).float() + self.site_offsets[batch["site"]]
        lesions_count_more = torch.tensor([1.0, 2.0, 4.0, 4.0, 4.0], device=logits.device)[:, None, None]
        regions = _where_known(seen.regions, batch["regions"], lesions_count_more)
        loss = loss_where_known(logits, batch["label"], self._smoothing) + 3 * regions
        return loss if seen.checks is None else loss + _checks_loss(seen.checks, batch)


def _checks_loss(checks: Tensor, batch: Batch) -> Tensor:
    is_ear, drum_seen = checks.float().unbind(dim=1)
    # A close-up of canal wall is an ear only just, and must not teach that all skin is one.
    plain = torch.where((batch["label"] != UNKNOWN) | (batch["is_ear"] == 0), 1.0, 0.25)
    ear = functional.binary_cross_entropy_with_logits(is_ear, batch["is_ear"] * 0.98 + 0.01, plain)
    return ear + 0.5 * _where_known(drum_seen, batch["drum_seen"])


def _where_known(logits: Tensor, target: Tensor, positive_weight: Tensor | None = None) -> Tensor:
    known = ~target.isnan()
    losses = functional.binary_cross_entropy_with_logits(
        logits.float(), target.nan_to_num(), reduction="none", pos_weight=positive_weight
    )
    return (losses * known).sum() / known.sum().clamp(1)


_KINDS_OF_EAR = 600
_EMBEDDING_WIDTH = 128
_SHOTS_A_PHOTO = 3
_MOST_SHOTS = 4500


def fit_detector(network: Network, lessons: FoldDataset, seed: int) -> dict[str, Floats]:
    bank, rows = lessons.bank, _sample(lessons)
    with torch.inference_mode(), mixed_precision("cpu"):
        vectors = np.concatenate([network(inputs).vector.float().numpy() for inputs in lessons.inputs(rows)])
    textures = np.stack([bank.inputs[row].astype(np.float32).mean(axis=(0, 1)) for row in rows])
    kinds = KMeans(min(_KINDS_OF_EAR, len(textures) // 4 + 1), max_iter=10, random_state=seed).fit(unit(textures))
    features = appearance(textures, vectors).astype(np.float64)
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    arrays = {
        "scout.ears": unit(kinds.cluster_centers_),
        "scout.centre": centre,
        "scout.likeness": _embedding((features - centre) / spread, bank.owner[rows]) / spread,
    }
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def _sample(lessons: FoldDataset) -> Integers:
    """Rows of the bank, with the shots of a photo next to each other."""
    rows, owner = lessons.labelled, lessons.bank.owner
    rank = np.arange(len(rows)) - np.searchsorted(owner[rows], owner[rows])
    rows = rows[rank < _SHOTS_A_PHOTO]
    if len(rows) <= _MOST_SHOTS:
        return rows
    photos = np.unique(owner[rows])
    kept = photos[np.linspace(0, len(photos) - 1, len(photos) * _MOST_SHOTS // len(rows)).astype(int)]
    return rows[np.isin(owner[rows], kept)]


def _embedding(standard: Floats, owner: Integers) -> Floats:
    """The directions in which photos differ from each other, and shots of one photo do not."""
    total = standard.T @ standard / len(standard)
    changes = np.diff(standard, axis=0)[np.diff(owner) == 0]
    within = changes.T @ changes / (2 * max(1, len(changes))) + 0.1 * np.eye(len(total))
    ratios, directions = eigh(total, within)
    return (directions[:, -_EMBEDDING_WIDTH:] / ratios[-_EMBEDDING_WIDTH:].clip(1e-6) ** 0.25).T

"""The losses with which the `umbo` recipe's networks learn."""

import torch
from torch import Tensor
from torch.nn import functional

from umbo.training.bundled.lessons import Lessons
from umbo.training.bundled.member import Member, Settings
from umbo.training.networks.layers import loss_where_known
from umbo.training.networks.loops import Batch, Learner
from umbo.training.recipe import UNKNOWN


class Student(Learner):
    site_offsets: Tensor

    def __init__(self, member: Member, lessons: Lessons, settings: Settings) -> None:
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

"""Shaikh et al.'s whole network, its joint loss, and the head that a model file gets."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from umbo.model.card import DIAGNOSIS
from umbo.training.networks.encoder import Encoder
from umbo.training.networks.layers import loss_where_known
from umbo.training.networks.loops import Batch, Learner
from umbo.training.video.recurrent import Recurrent
from umbo.training.video.tree import Tree

_RESNET_PACE = 0.1  # of the learning rate, since it starts from ImageNet


class ClipNetwork(Learner):
    """A batch has the `frames` of all its clips in a row, their `lengths`, and each output's targets.

    Without an encoder, the frames are vectors already.
    """

    def __init__(
        self, encoder: Encoder | None, recurrent: Recurrent, weights: Mapping[str, float], learning_rate: float
    ) -> None:
        super().__init__()
        self.encoder, self.recurrent, self._weights, self._learning_rate = encoder, recurrent, weights, learning_rate
        self.half_on_cpu = encoder is not None

    def optimiser(self) -> torch.optim.Optimizer:
        paces = ((self.recurrent, 1.0), (self.encoder, _RESNET_PACE))
        groups = [{"params": part.parameters(), "lr": pace * self._learning_rate} for part, pace in paces if part]
        return torch.optim.AdamW(groups, fused=True)

    def forward(self, batch: Batch) -> Tensor:
        vectors = self.encoder(batch["frames"]) if self.encoder else batch["frames"]
        with torch.autocast(vectors.device.type, enabled=False):
            logits = self.logits(vectors.float().split(batch["lengths"].tolist()))
        losses = [
            weight * loss_where_known(logits[name], batch[f"target.{name}"]) for name, weight in self._weights.items()
        ]
        return torch.stack(losses).sum()

    def logits(self, clips: Sequence[Tensor]) -> dict[str, Tensor]:
        padded = pad_sequence(list(clips), batch_first=True)
        is_padding = torch.arange(padded.shape[1]) >= torch.tensor([[len(clip)] for clip in clips])
        return self.recurrent(padded, is_padding.to(padded.device))


class Head(nn.Module):
    """One ear's frames x width to the logits of each output. Given a tree, that makes the diagnosis."""

    def __init__(self, recurrent: Recurrent, tree: Tree | None) -> None:
        super().__init__()
        self.recurrent, self.tree = recurrent, tree

    def forward(self, vectors: Tensor) -> tuple[Tensor, ...]:
        logits = self.recurrent(vectors[None])
        if self.tree:
            logits[DIAGNOSIS] = self.tree(logits)
        return tuple(logits.values())

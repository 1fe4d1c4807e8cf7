"""What the `umbo` recipe's two networks have in common."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from umbo.arrays import Floats
from umbo.core.imaging.crop import Region

_CANAL_WEIGHT = 0.15
_FINDING_SCALE = 5


class Seen(NamedTuple):
    """What a network makes of a batch of views. Scores are logits."""

    cells: Tensor
    """Views x rows x columns x width."""
    vector: Tensor
    overall: Tensor
    """The plain mean over the view. Before training, it is what the start of `vector` will grow from."""
    regions: Tensor
    checks: Tensor | None = None
    """From a detector: whether each view is of an ear, and how much of the drum it shows."""


class Network(nn.Module, ABC):
    """The part that learns. It takes a bank's inputs, and gives `Seen`."""

    overall_width: ClassVar[int]
    heads: nn.Module
    """The layers that are not pretrained."""

    @property
    def vector_width(self) -> int:
        return self.overall_width + 2 * len(Region)

    @abstractmethod
    def rates(self, rate: float) -> list[dict[str, Any]]:
        """The optimiser's groups for the pretrained layers."""

    @abstractmethod
    def targets(self, regions: Floats) -> Floats:
        """A shot's regions in the shape of `Seen.regions`."""


class Patches(nn.Module):
    """A convolution whose stride is its size, written as the matrix product that quantises well."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.side = convolution.kernel_size[0]
        weight = convolution.weight.detach().permute(0, 2, 3, 1).flatten(1)
        self.linear = nn.Linear(weight.shape[1], weight.shape[0])
        self.linear.load_state_dict({"weight": weight, "bias": convolution.bias})

    def forward(self, x: Tensor) -> Tensor:
        _, height, width, channels = x.shape
        rows, columns = height // self.side, width // self.side
        patches = x.reshape(-1, rows, self.side, columns, self.side * channels).transpose(2, 3)
        return self.linear(patches.reshape(-1, rows, columns, self.side**2 * channels))


def on_grid(regions: Floats, cells: int) -> Floats:
    return np.stack([cv2.resize(region, (cells, cells), interpolation=cv2.INTER_AREA) for region in regions])


def attention(regions: Tensor, shrink: int = 1) -> Tensor:
    """A weight for each cell, with a mean of one, that is highest on the drum and wax."""
    either = regions[:, [Region.DRUM, Region.WAX]].amax(dim=1, keepdim=True)
    weights = functional.avg_pool2d(either, shrink) + _CANAL_WEIGHT
    return (weights / weights.mean(dim=(2, 3), keepdim=True)).permute(0, 2, 3, 1)


def findings(regions: Tensor) -> Tensor:
    """Each region's peak and area, which a mean over the cells would dilute."""
    flat = regions.flatten(2)
    return _FINDING_SCALE * torch.cat([flat.topk(3).values.mean(dim=2), flat.mean(dim=2)], dim=1)

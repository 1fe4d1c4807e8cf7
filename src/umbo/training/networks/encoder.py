"""A pretrained network over single views."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from umbo.arrays import Rgb
from umbo.training.networks.hardware import device
from umbo.training.networks.layers import backbone, normalise

RESNET_18, RESNET_50 = "resnet18.a1_in1k", "resnet50.a1_in1k"
_AT_ONCE = 32


class Encoder(nn.Module):
    """Views x size x size x 3, uint8, to views x width."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.network = backbone(name).to(memory_format=torch.channels_last)
        self.width: int = self.network.head_hidden_size

    def forward(self, views: Tensor) -> Tensor:
        return self.network(normalise(views).permute(0, 3, 1, 2))

    @torch.no_grad()
    def vectors(self, views: Sequence[Rgb] | Rgb) -> Tensor:
        """As the exported graph gives them. The network stays on the device until `cpu()` is called."""
        self.eval().to(device())
        return torch.cat([self(part.to(device())).cpu() for part in torch.from_numpy(np.array(views)).split(_AT_ONCE)])

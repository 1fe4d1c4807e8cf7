"""The second network: DINOv2-Small on a close-up of the drum. On a new camera it errs differently from ConvNeXt."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from umbo.arrays import Floats
from umbo.core.imaging.crop import Region, disc
from umbo.research.training.bundled.network import Network, Patches, Seen, attention, findings, on_grid
from umbo.research.training.networks.layers import backbone, normalise

BACKBONE = "vit_small_patch14_reg4_dinov2.lvd142m"
SIZE = 168
_CELLS = SIZE // 14
_WIDTH = 384
_IN_VIEW = disc(_CELLS).ravel().nonzero()[0]  # the black corners would be a fifth of the work
_RATE_KEPT_A_BLOCK = 0.8


class _EvenRows(nn.Module):
    """A linear layer that survives quantisation, although a few of its tokens are twenty times the rest."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: Tensor) -> Tensor:
        if not torch.onnx.is_in_onnx_export():
            return self.linear(tokens)
        peaks = tokens.abs().amax(dim=-1, keepdim=True) + 1e-6
        return functional.linear(tokens / peaks, self.linear.weight) * peaks + self.linear.bias


class CloseUp(Network):
    """Every block learns: with the lower half frozen, it transfers worse than ConvNeXt does."""

    overall_width = 2 * _WIDTH

    def __init__(self, drop_path: float = 0.0) -> None:
        super().__init__()
        net = backbone(BACKBONE, img_size=SIZE, drop_path_rate=drop_path).requires_grad_(False)
        for block in net.blocks.requires_grad_():
            block.attn.fused_attn = False  # on a processor, the fused kernel makes a step half as long again
            block.attn.qkv = _EvenRows(block.attn.qkv)
            block.mlp.fc1, block.mlp.fc2 = _EvenRows(block.mlp.fc1), _EvenRows(block.mlp.fc2)
        self.patches = Patches(net.patch_embed.proj).requires_grad_(False)
        self.places = nn.Parameter(net.pos_embed[:, _IN_VIEW], requires_grad=False)
        self.prefix = nn.Parameter(torch.cat([net.cls_token, net.reg_token], dim=1), requires_grad=False)
        self.blocks, self.norm = net.blocks, net.norm
        self.heads = nn.Sequential(nn.Linear(_WIDTH, 96), nn.GELU(), nn.Linear(96, len(Region)))
        nn.init.constant_(self.heads.get_parameter("2.bias"), -2.0)

    def rates(self, rate: float) -> list[dict[str, Any]]:
        """The last block learns at `rate`, and each one before it more slowly."""
        return [
            {"params": list(block.parameters()), "lr": rate * _RATE_KEPT_A_BLOCK**depth}
            for depth, block in enumerate(reversed(self.blocks))
        ]

    def targets(self, regions: Floats) -> Floats:
        return on_grid(regions, _CELLS).reshape(len(Region), -1, 1)[:, _IN_VIEW]

    def forward(self, pixels: Tensor) -> Seen:
        """Its cells stand in one column, as they do not fill a square."""
        patches = self.patches(normalise(pixels)).flatten(1, 2)[:, _IN_VIEW] + self.places
        tokens = torch.cat([self.prefix.expand(patches.shape[0], -1, -1), patches], dim=1)
        tokens = self.norm(self.blocks(tokens)).float()
        whole, cells = tokens[:, 0], tokens[:, self.prefix.shape[1] :, None]
        regions = self.heads(cells).permute(0, 3, 1, 2)
        found = regions.detach().float().sigmoid()
        vector = torch.cat([(cells * attention(found)).mean(dim=(1, 2)), whole, findings(found)], dim=1)
        return Seen(cells, vector, torch.cat([cells.mean(dim=(1, 2)), whole], dim=1), regions)


class CloseUpEncoder(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(pixels).vector

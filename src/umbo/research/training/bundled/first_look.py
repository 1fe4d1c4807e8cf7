"""The first network, which is also the detector: ConvNeXt-Tiny, cut into a frozen trunk and a tail that learns."""

from typing import Any

import torch
from timm.layers.drop import DropPath
from torch import Tensor, nn
from torch.nn import functional

from umbo.arrays import Floats
from umbo.core.imaging.crop import Region
from umbo.research.training.bundled.network import Network, Patches, Seen, attention, findings, on_grid
from umbo.research.training.networks.layers import backbone, normalise

BACKBONE = "convnext_tiny.fb_in22k"
SIZE = 224
_CELLS = SIZE // 16
_TRUNK_WIDTH = 384
_WIDTH = 768
_FROZEN_BLOCKS = 6  # of the third stage's nine, which leaves the last six blocks to learn


class _Block(nn.Module):
    """A pretrained block, channels last. Its depthwise filter stays fixed: that halves a CPU's step."""

    def __init__(self, block: Any, drop: float = 0.0) -> None:
        super().__init__()
        self.filter = block.conv_dw.requires_grad_(False)
        self.norm, self.widen, self.narrow, self.gain = (
            _norm(block.norm),
            block.mlp.fc1,
            block.mlp.fc2,
            block.gamma,
        )
        self.drop = DropPath(drop)

    def forward(self, x: Tensor) -> Tensor:
        mixed = self.filter(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return x + self.drop(self.narrow(functional.gelu(self.widen(self.norm(mixed)))) * self.gain)


def _norm(pretrained: nn.LayerNorm) -> nn.LayerNorm:
    norm = nn.LayerNorm(list(pretrained.normalized_shape), eps=pretrained.eps)
    norm.load_state_dict(pretrained.state_dict())
    return norm


def _downsample(stage: Any) -> list[nn.Module]:
    return [_norm(stage.downsample[0]), Patches(stage.downsample[1])]


def _pretrained() -> Any:
    return backbone(BACKBONE)


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        net = _pretrained()
        first, second, third, _ = net.stages
        self.layers = nn.Sequential(
            Patches(net.stem[0]),
            _norm(net.stem[1]),
            *map(_Block, first.blocks),
            *_downsample(second),
            *map(_Block, second.blocks),
            *_downsample(third),
            *map(_Block, third.blocks[:_FROZEN_BLOCKS]),
        )
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> Tensor:
        return self.layers(normalise(pixels).to(next(self.parameters()).dtype))


class Tail(Network):
    overall_width = _WIDTH
    heads: nn.ModuleDict

    def __init__(self, drop_path: float = 0.0) -> None:
        super().__init__()
        net = _pretrained()
        *_, third, fourth = net.stages
        self.fine = nn.Sequential(*(_Block(block, drop_path) for block in third.blocks[_FROZEN_BLOCKS:]))
        self.coarse = nn.Sequential(*_downsample(fourth), *(_Block(block, drop_path) for block in fourth.blocks))
        self.norm = _norm(net.head.norm)
        self.heads = nn.ModuleDict(
            {
                "checks": nn.Linear(_WIDTH, 2),
                "fine": nn.Sequential(nn.LayerNorm(_TRUNK_WIDTH), nn.Linear(_TRUNK_WIDTH, 96)),
                "coarse": nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 96)),
                "regions": nn.Sequential(
                    nn.GELU(), nn.Conv2d(96, 48, 3, padding=1), nn.GELU(), nn.Conv2d(48, len(Region), 1)
                ),
            }
        )
        nn.init.zeros_(self.heads.get_parameter("checks.weight"))
        nn.init.constant_(self.heads.get_parameter("regions.3.bias"), -2.0)

    def rates(self, rate: float) -> list[dict[str, Any]]:
        body = (self.fine, self.coarse, self.norm)
        return [{"params": [one for part in body for one in part.parameters() if one.requires_grad], "lr": rate}]

    def targets(self, regions: Floats) -> Floats:
        return on_grid(regions, _CELLS)

    def forward(self, trunk: Tensor) -> Seen:
        fine = self.fine(trunk)
        coarse = self.coarse(fine).float()
        context = self.heads["coarse"](coarse).permute(0, 3, 1, 2)
        context = functional.interpolate(context, scale_factor=2.0, mode="bilinear")
        regions = self.heads["regions"](self.heads["fine"](fine).permute(0, 3, 1, 2) + context)
        normalised = self._normalised(coarse)
        overall = normalised.mean(dim=(1, 2))
        found = regions.detach().float().sigmoid()
        in_each_cell = findings(found)[:, None, None].expand(-1, *coarse.shape[1:3], -1)
        cells = torch.cat([normalised * attention(found, shrink=2), in_each_cell], dim=-1)
        return Seen(cells, cells.mean(dim=(1, 2)), overall, regions, self.heads["checks"](overall))

    def _normalised(self, cells: Tensor) -> Tensor:
        """Scaled so that their mean is the pretrained network's normalised, pooled output."""
        pooled = cells.mean(dim=(1, 2), keepdim=True)
        centre = pooled.mean(dim=-1, keepdim=True)
        spread = ((pooled - centre).square().mean(dim=-1, keepdim=True) + self.norm.eps).sqrt()
        return (cells - centre) / spread * self.norm.weight + self.norm.bias


class WholeViewEncoder(nn.Module):
    """Trunk and tail together, with the outputs that a model file's encoder has."""

    OUTPUTS = ("vector", "cells", "texture", "regions", "ear_logit", "drum_seen")

    def __init__(self, tail: Network) -> None:
        super().__init__()
        self.trunk, self.tail = Trunk(), tail

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        hidden = self.trunk(pixels)
        seen = self.tail(hidden)
        texture = hidden.mean(dim=(1, 2))
        ear, drum_seen = seen.checks.unbind(dim=1)
        return seen.vector, seen.cells, texture, seen.regions.sigmoid(), ear, drum_seen.sigmoid()

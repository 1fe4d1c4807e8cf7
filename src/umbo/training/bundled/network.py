"""The `umbo` recipe's network: ConvNeXt-Tiny, cut into a frozen trunk and a tail that learns."""

from typing import Any, NamedTuple

import torch
from timm.layers.drop import DropPath
from torch import Tensor, nn
from torch.nn import functional

from umbo.training.networks.layers import backbone, normalise
from umbo.view.regions import Region

BACKBONE = "convnext_tiny.fb_in22k"
SIZE = 224
CELLS = SIZE // 16
TRUNK_WIDTH = 384
WIDTH = 768
VECTOR_WIDTH = WIDTH + 2 * len(Region)
_CANAL_WEIGHT = 0.15
_FINDING_SCALE = 5
_FROZEN_BLOCKS = 6  # of the third stage's nine, which leaves the last six blocks to learn


class Seen(NamedTuple):
    """What the tail makes of a batch of views. Scores are logits."""

    cells: Tensor
    """Views x rows x columns x width. Their mean is `vector`, so a linear head maps onto them."""
    vector: Tensor
    overall: Tensor
    """The plain mean over the view, which before training is the pretrained network's output."""
    regions: Tensor
    ear: Tensor
    drum_seen: Tensor


class _Patches(nn.Module):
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
    return [_norm(stage.downsample[0]), _Patches(stage.downsample[1])]


def _pretrained() -> Any:
    return backbone(BACKBONE)


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        net = _pretrained()
        first, second, third, _ = net.stages
        self.layers = nn.Sequential(
            _Patches(net.stem[0]),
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


class Tail(nn.Module):
    def __init__(self, drop_path: float = 0.0) -> None:
        super().__init__()
        net = _pretrained()
        *_, third, fourth = net.stages
        self.fine = nn.Sequential(*(_Block(block, drop_path) for block in third.blocks[_FROZEN_BLOCKS:]))
        self.coarse = nn.Sequential(*_downsample(fourth), *(_Block(block, drop_path) for block in fourth.blocks))
        self.norm = _norm(net.head.norm)
        self.heads = nn.ModuleDict(
            {
                "checks": nn.Linear(WIDTH, 2),
                "fine": nn.Sequential(nn.LayerNorm(TRUNK_WIDTH), nn.Linear(TRUNK_WIDTH, 96)),
                "coarse": nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 96)),
                "regions": nn.Sequential(
                    nn.GELU(), nn.Conv2d(96, 48, 3, padding=1), nn.GELU(), nn.Conv2d(48, len(Region), 1)
                ),
            }
        )
        nn.init.zeros_(self.heads.get_parameter("checks.weight"))
        nn.init.constant_(self.heads.get_parameter("regions.3.bias"), -2.0)

    def forward(self, trunk: Tensor) -> Seen:
        fine = self.fine(trunk)
        coarse = self.coarse(fine).float()
        context = self.heads["coarse"](coarse).permute(0, 3, 1, 2)
        context = functional.interpolate(context, scale_factor=2.0, mode="bilinear")
        regions = self.heads["regions"](self.heads["fine"](fine).permute(0, 3, 1, 2) + context)
        normalised = self._normalised(coarse)
        overall = normalised.mean(dim=(1, 2))
        cells = _attended(normalised, regions.detach().float().sigmoid())
        checks = self.heads["checks"](overall)
        return Seen(cells, cells.mean(dim=(1, 2)), overall, regions, checks[:, 0], checks[:, 1])

    def _normalised(self, cells: Tensor) -> Tensor:
        """Scaled so that their mean is the pretrained network's normalised, pooled output."""
        pooled = cells.mean(dim=(1, 2), keepdim=True)
        centre = pooled.mean(dim=-1, keepdim=True)
        spread = ((pooled - centre).square().mean(dim=-1, keepdim=True) + self.norm.eps).sqrt()
        return (cells - centre) / spread * self.norm.weight + self.norm.bias


def _attended(cells: Tensor, regions: Tensor) -> Tensor:
    """Weigh cells towards the drum and wax, and add each region's peak and area, which a mean would dilute."""
    weights = functional.avg_pool2d(regions[:, [Region.DRUM, Region.WAX]].amax(dim=1, keepdim=True), 2) + _CANAL_WEIGHT
    weights = (weights / weights.mean(dim=(2, 3), keepdim=True)).permute(0, 2, 3, 1)
    flat = regions.flatten(2)
    findings = _FINDING_SCALE * torch.cat([flat.topk(3).values.mean(dim=2), flat.mean(dim=2)], dim=1)
    return torch.cat([cells * weights, findings[:, None, None].expand(-1, *cells.shape[1:3], -1)], dim=-1)


class Encoder(nn.Module):
    """Trunk and tail together, with the outputs that a model file's encoder has."""

    OUTPUTS = ("vector", "cells", "texture", "regions", "ear_logit", "drum_seen")

    def __init__(self, tail: Tail) -> None:
        super().__init__()
        self.trunk, self.tail = Trunk(), tail

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        hidden = self.trunk(pixels)
        seen = self.tail(hidden)
        texture = hidden.mean(dim=(1, 2))
        return seen.vector, seen.cells, texture, seen.regions.sigmoid(), seen.ear, seen.drum_seen.sigmoid()

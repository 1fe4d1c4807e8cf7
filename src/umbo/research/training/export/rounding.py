"""Round weights to a few levels, so that a quantised graph packs small and still gives the same answers.

Each column's rounding error is made up for by the columns after it, as in Frantar et al. 2023, "GPTQ".
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from umbo.research.training.export.exporter import BLOCK, HAS_OUTLIERS

_WORTH_ROUNDING = 100_000  # weights in a layer
_DAMPING = 0.03


@torch.no_grad()
def round_weights(network: nn.Module, batches: Iterable[Tensor], levels: int) -> None:
    """Leave `levels` values each side of zero. A power of two up to 64 passes through `quantised` unchanged."""
    layers = [one for one in network.modules() if isinstance(one, nn.Linear) and one.weight.numel() > _WORTH_ROUNDING]
    moments = {layer: torch.zeros(layer.in_features, layer.in_features) for layer in layers}

    def note(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        moments[layer].addmm_(rows.T, rows)

    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    for batch in batches:
        network(batch)
    for hook in hooks:
        hook.remove()
    for layer in layers:
        layer.weight.copy_(_rounded(layer.weight.T, moments[layer], levels).T)


def _rounded(weights: Tensor, moments: Tensor, levels: int) -> Tensor:
    """`weights` is inputs x outputs, and `moments` the inputs' products with each other."""
    width = len(weights)
    blocks = weights.abs().split(BLOCK if width >= HAS_OUTLIERS else width)
    peaks = torch.cat([block.amax(dim=0).expand_as(block) for block in blocks])
    is_peak = weights.abs() == peaks  # these stay, since quantising takes its scale from them

    order = moments.diagonal().argsort(descending=True)
    damped = moments[order][:, order] + _DAMPING * moments.diagonal().median() * torch.eye(width)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(damped.double() + 1e-6 * moments.max() * torch.eye(width)))
    passed_on = torch.linalg.cholesky(inverse, upper=True).float()
    steps, left, rounded = peaks.clamp(min=1e-12) / levels, weights[order], weights.clone().contiguous()
    errors = torch.zeros_like(left)
    for start in range(0, width, BLOCK):
        left[start : start + BLOCK] -= passed_on[:start, start : start + BLOCK].T @ errors[:start]
        for at, row in enumerate(order[start : start + BLOCK].tolist(), start):
            wanted = left[at] - passed_on[start:at, at] @ errors[start:at]
            nearest = (wanted / steps[row]).round().clamp(-levels, levels) * steps[row]
            rounded[row] = torch.where(is_peak[row], rounded[row], nearest)
            errors[at] = (wanted - rounded[row]) / passed_on[at, at]
    return rounded

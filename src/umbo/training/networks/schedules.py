"""How long a network learns, and how its learning rate moves."""

import math
from dataclasses import dataclass

_WARM_UP = 0.06


@dataclass(frozen=True, slots=True)
class Epochs:
    """Passes over the data. With validation rows, the weights of the lowest validation loss are kept."""

    count: int
    batch_size: int
    stop_after: int | None = None
    """Epochs without a lower validation loss."""
    slow_after: int | None = None
    """Epochs without a lower validation loss, after which the learning rate is multiplied by `slow_by`."""
    slow_by: float = 0.5
    cosine: bool = False


def warm_cosine(share_done: float) -> float:
    """The share of the peak learning rate: a short rise, then a fall to a tenth."""
    return min(1.0, share_done / _WARM_UP + 0.02) * (0.55 + 0.45 * math.cos(math.pi * share_done))

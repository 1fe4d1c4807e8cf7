"""Augmented shots, passed once through the frozen networks and kept on disk for every fold."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from umbo.arrays import Floats, Integers
from umbo.training.augment.framing import Shot
from umbo.training.bundled.network import CELLS, TRUNK_WIDTH, WIDTH, Tail, Trunk
from umbo.training.bundled.shooting import owners, shoot
from umbo.training.networks.hardware import device, inference_type, mixed_precision
from umbo.training.recipe import Data
from umbo.training.workspace import key_of, remember, remembered
from umbo.view.regions import Region

_BATCH = 4  # small enough to stay in a CPU's cache
_CHUNK = 500
_FEWEST_SHOTS = 100


@dataclass(frozen=True)
class Bank:
    """One row a shot. What is unknown about a shot is NaN."""

    owner: Integers
    """The index of the shot's example."""
    trunk: Floats
    pretrained: Floats
    """The vector before any training."""
    regions: Floats
    drum_seen: Floats
    shows_diagnosis: Floats


def build_bank(data: Data, *, shots: int, seconds: float) -> Bank:
    """Make the shots, or go on with those that an interrupted run left. Short of time, make fewer."""
    trunk, tail = Trunk().to(device(), inference_type()), Tail().eval().to(device())

    def encode(batch: list[Shot]) -> dict[str, Floats]:
        hidden = trunk(torch.from_numpy(np.stack([shot.pixels for shot in batch])).to(device()))
        with mixed_precision(device().type):
            vector = tail(hidden).overall
        return {
            "trunk": hidden.float().cpu().numpy(),
            "pretrained": vector.float().cpu().numpy(),
            "regions": np.stack([_cells(shot.regions) for shot in batch]),
            "drum_seen": np.array([shot.drum_seen for shot in batch], float),
            "shows_diagnosis": np.array([shot.shows_diagnosis for shot in batch]),
        }

    if math.isfinite(seconds):
        affordable = int(remembered(data.work / "shots.txt", lambda: str(_affordable(data, encode, seconds))))
        shots = min(shots, max(_FEWEST_SHOTS, affordable))
    owner = owners(data.examples, shots, data.seed)
    shapes = {
        "trunk": (CELLS, CELLS, TRUNK_WIDTH),
        "pretrained": (WIDTH,),
        "regions": (len(Region), CELLS, CELLS),
        "drum_seen": (),
        "shows_diagnosis": (),
    }
    with data.progress("Augmenting", shots) as advance:
        return Bank(owner, **_encode_shots(data, owner, encode, shapes, advance))


def _encode_shots(
    data: Data,
    owner: Integers,
    encode: Callable[[list[Shot]], dict[str, Floats]],
    shapes: dict[str, tuple[int, ...]],
    advance: Callable[[int], None],
) -> dict[str, Floats]:
    """Arrays on disk with what `encode` makes of each shot. The same arguments give the same shots."""
    folder = data.work / key_of(owner.tolist(), shapes)
    folder.mkdir(parents=True, exist_ok=True)
    marker = folder / "done.txt"
    done = int(marker.read_text(encoding="utf-8")) if marker.exists() else 0
    arrays = {
        name: np.lib.format.open_memmap(
            folder / f"{name}.npy", "r+" if done else "w+", np.float16, (len(owner), *shape)
        )
        for name, shape in shapes.items()
    }
    advance(done)
    for start in range(done, len(owner), _CHUNK):
        stop = min(start + _CHUNK, len(owner))
        shots = shoot(data, owner, range(start, stop))
        for row in range(start, stop, _BATCH):
            batch = [next(shots) for _ in range(min(_BATCH, stop - row))]
            with torch.inference_mode():
                for name, values in encode(batch).items():
                    arrays[name][row : row + len(batch)] = values
            advance(len(batch))
        for array in arrays.values():
            array.flush()
        remember(marker, str(stop))
    return dict(arrays)


def _affordable(data: Data, encode: Callable[[list[Shot]], object], seconds: float) -> int:
    took = []
    for _ in range(3):
        started = time.monotonic()
        with torch.inference_mode():
            encode(list(shoot(data, np.zeros(_BATCH, int), range(_BATCH))))
        took.append(time.monotonic() - started)
    return int((seconds - sum(took)) / np.median(took) * _BATCH)


def _cells(regions: Floats | None) -> Floats:
    if regions is None:
        return np.full((len(Region), CELLS, CELLS), np.nan)
    return np.stack([cv2.resize(region, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for region in regions])

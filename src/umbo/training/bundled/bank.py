"""Augmented shots, passed once through the frozen layers and kept on disk for every fold."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch

from umbo.arrays import Floats, Integers
from umbo.progress import Advance
from umbo.training.bundled.member import Member
from umbo.training.bundled.shooting import owners, shoot
from umbo.training.networks.hardware import device, mixed_precision
from umbo.training.recipe import Data
from umbo.training.workspace import key_of, remember, remembered
from umbo.view.regions import Region

_Encode: TypeAlias = Callable[[Integers, range], Iterator[dict[str, Floats]]]

_BATCH = 4  # small enough to stay in a CPU's cache
_CHUNK = 500
_FEWEST_SHOTS = 100


@dataclass(frozen=True)
class Bank:
    """One row a shot. What is unknown about a shot is NaN."""

    owner: Integers
    """The index of the shot's example."""
    inputs: Floats
    """What the network's learning part takes."""
    pretrained: Floats
    """The vector before any training."""
    regions: Floats
    drum_seen: Floats
    shows_diagnosis: Floats


def build_bank(data: Data, member: Member, *, seconds: float) -> Bank:
    """Make the shots, or go on with those that an interrupted run left. Short of time, make fewer."""
    frozen, network = member.frozen().to(device()), member.network(0.0).eval().to(device())
    unknown = np.full((len(Region), member.size, member.size), np.nan, np.float32)

    @torch.inference_mode()
    def encode(owner: Integers, rows: range) -> Iterator[dict[str, Floats]]:
        shots = shoot(data, member, owner, rows)
        while batch := list(islice(shots, _BATCH)):
            inputs = frozen(torch.from_numpy(np.stack([shot.pixels for shot in batch])).to(device()))
            with mixed_precision(device().type):
                vector = network(inputs).overall
            yield {
                "inputs": (inputs.half() if inputs.is_floating_point() else inputs).cpu().numpy(),
                "pretrained": vector.half().cpu().numpy(),
                "regions": np.array(
                    [network.targets(unknown if shot.regions is None else shot.regions) for shot in batch], np.float16
                ),
                "drum_seen": np.array([shot.drum_seen for shot in batch], np.float16),
                "shows_diagnosis": np.array([shot.shows_diagnosis for shot in batch]),
            }

    folder, shots = data.work / member.name, member.shots
    folder.mkdir(exist_ok=True)
    if math.isfinite(seconds):
        affordable = int(remembered(folder / "shots.txt", lambda: str(_affordable(encode, seconds))))
        shots = min(shots, max(_FEWEST_SHOTS, affordable))
    owner = owners(data.examples, shots, data.seed, with_non_ears=member.scouts)
    with data.progress(f"Augmenting for the {member.name}", shots) as advance:
        return Bank(owner, **_kept(folder / key_of(owner.tolist()), owner, encode, advance))


def _kept(folder: Path, owner: Integers, encode: _Encode, advance: Advance) -> dict[str, Floats]:
    """Arrays on disk with what `encode` makes of each shot. The same arguments give the same shots."""
    folder.mkdir(exist_ok=True)
    marker = folder / "done.txt"
    done = int(marker.read_text(encoding="utf-8")) if marker.exists() else 0
    arrays = {
        name: np.lib.format.open_memmap(
            folder / f"{name}.npy", "r+" if done else "w+", one.dtype, (len(owner), *one.shape[1:])
        )
        for name, one in next(encode(owner, range(1))).items()
    }
    advance(done)
    for start in range(done, len(owner), _CHUNK):
        rows = range(start, min(start + _CHUNK, len(owner)))
        for row, batch in zip(rows[::_BATCH], encode(owner, rows), strict=True):
            for name, values in batch.items():
                arrays[name][row : row + len(values)] = values
            advance(len(batch["inputs"]))
        for array in arrays.values():
            array.flush()
        remember(marker, str(rows.stop))
    return dict(arrays)


def _affordable(encode: _Encode, seconds: float) -> int:
    took = []
    for _ in range(3):
        started = time.monotonic()
        next(encode(np.zeros(_BATCH, int), range(_BATCH)))
        took.append(time.monotonic() - started)
    return int((seconds - sum(took)) / np.median(took) * _BATCH)

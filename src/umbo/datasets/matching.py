"""Find the files that show the same ear."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from threadpoolctl import threadpool_limits

from umbo.arrays import Floats, Integers
from umbo.datasets.alignment import show_the_same
from umbo.datasets.signature import Signature
from umbo.progress import Progress, silently

_CANDIDATES = 12
_MOST_ROUNDS = 4
_COSINES_AT_ONCE = 4_000_000


def match_ears(signatures: Sequence[Signature | None], progress: Progress = silently) -> list[int]:
    """An ear's number for each file. A blank file matches nothing, nor does None."""
    ears = DisjointSet(range(len(signatures)))
    join_equal(ears, (one.digest if one and one.prints else None for one in signatures))
    prints = [frame for one in signatures if one for frame in one.prints]
    owners = [at for at, one in enumerate(signatures) if one for _ in one.prints]
    likeness = np.array([frame.likeness for frame in prints], np.float32)
    checked: set[tuple[int, int]] = set()
    asking = np.arange(len(prints))
    for _ in range(_MOST_ROUNDS):
        if not len(asking):
            break
        sizes = np.array([ears.subset_size(owner) for owner in owners])
        # Each pair's product is so small that BLAS's threads would mostly wait for each other.
        with threadpool_limits(1, "blas"), progress("Comparing", len(asking)) as advance:
            for one, candidates in _most_alike(likeness, np.array([ears[owner] for owner in owners]), asking):
                for other in candidates:
                    pair = (min(one, other), max(one, other))
                    if pair in checked or ears.connected(owners[one], owners[other]):
                        continue
                    checked.add(pair)
                    if show_the_same(prints[pair[0]].landmarks, prints[pair[1]].landmarks):
                        ears.merge(owners[one], owners[other])
                advance(1)
        # Close copies use up a frame's candidates, so an ear that has grown looks again, beyond itself.
        asking = np.flatnonzero(sizes < [ears.subset_size(owner) for owner in owners])
    return numbered(ears)


def join_equal(sets: DisjointSet, keys: Iterable[Hashable | None]) -> None:
    """Join the positions that have the same key, other than None."""
    first: dict[Hashable, int] = {}
    for at, key in enumerate(keys):
        if key is not None:
            sets.merge(at, first.setdefault(key, at))


def numbered(sets: DisjointSet) -> list[int]:
    """Each position's set, counted from 0 in the order of first appearance."""
    numbers: dict[int, int] = {}
    return [numbers.setdefault(sets[at], len(numbers)) for at in range(len(sets))]


def _most_alike(likeness: Floats, ears: Integers, asking: Integers) -> Iterator[tuple[int, list[int]]]:
    """For each frame that asks, the frames of other ears that it most resembles."""
    count, step = min(_CANDIDATES, len(likeness)), max(1, _COSINES_AT_ONCE // len(likeness))
    for start in range(0, len(asking), step):
        block = asking[start : start + step]
        cosines = likeness[block] @ likeness.T
        cosines[ears[block, None] == ears] = -np.inf
        yield from zip(block.tolist(), np.argpartition(cosines, -count)[:, -count:].tolist(), strict=True)

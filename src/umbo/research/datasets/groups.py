"""Which cases must stay on one side of a split: those of one ear, one patient or one named group."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from threadpoolctl import threadpool_limits

from umbo.arrays import Floats, Integers, Mask
from umbo.core.model.detector import Detector
from umbo.core.model.model import load_model
from umbo.core.model.runtime import on_all_cores
from umbo.io.media import MediaError
from umbo.progress import Progress, counted, silently
from umbo.research.datasets.cases import Case
from umbo.research.datasets.signature import SIDE, Landmarks, Signature, select_and_sign

_CANDIDATES = 12
_MOST_ROUNDS = 4
_COSINES_AT_ONCE = 4_000_000

_MOST_PAIRS = 80
_TOLERANCE = 3.5  # pixels: a canal is not flat, so neighbouring frames never align exactly
_CELLS_ACROSS = 14
_ENOUGH_CELLS = 10  # different ears reached 7 on the tuning half of the public photos
# A caption or a date stamp stays put from ear to ear, so what has not moved must fill more, and reach the middle.
_ENOUGH_UNMOVED_CELLS = 20
_ENOUGH_MIDDLE_CELLS = 5
_MIDDLE = 0.22 * SIDE  # as a radius


def find_groups(cases: Sequence[Case], progress: Progress = silently) -> list[int]:
    """A group's number for each case, from 0. An unreadable file is joined only by its patient or named group."""
    signatures = [found if isinstance(found, Signature) else None for found in sign_cases(cases, progress)]
    return group_cases(cases, signatures, progress)


def group_cases(
    cases: Sequence[Case], signatures: Sequence[Signature | None], progress: Progress = silently
) -> list[int]:
    """`find_groups` for a caller that has opened the files already. An unreadable file's signature is None."""
    return join_ears(cases, match_ears(signatures, progress))


def sign_cases(cases: Sequence[Case], progress: Progress = silently) -> Iterator[Signature | str]:
    """Each file's signature, or why it cannot be opened."""
    detector = Detector(load_model())

    def sign(case: Case) -> Signature | str:
        try:
            return select_and_sign(case.path, detector)[1]
        except MediaError as error:
            return str(error)

    return counted(on_all_cores(sign, cases), progress, "Opening files", len(cases))


def join_ears(cases: Sequence[Case], ears: Sequence[int]) -> list[int]:
    groups = DisjointSet(range(len(cases)))
    join_equal(groups, ears)
    join_equal(groups, (case.person for case in cases))
    join_equal(groups, (case.group for case in cases))
    return numbered(groups)


def match_ears(signatures: Sequence[Signature | None], progress: Progress = silently) -> list[int]:
    """An ear's number for each file. A blank file matches nothing, nor does None."""
    ears = DisjointSet(range(len(signatures)))
    join_equal(ears, (one.digest if one and one.prints else None for one in signatures))
    prints = [frame for one in signatures if one for frame in one.prints]
    owners = [at for at, one in enumerate(signatures) if one for _ in one.prints]
    embedding = np.array([frame.embedding for frame in prints], np.float32)
    checked: set[tuple[int, int]] = set()
    asking = np.arange(len(prints))
    for _ in range(_MOST_ROUNDS):
        if not len(asking):
            break
        sizes = np.array([ears.subset_size(owner) for owner in owners])
        # Each pair's product is so small that BLAS's threads would mostly wait for each other.
        with threadpool_limits(1, "blas"), progress("Comparing", len(asking)) as advance:
            for one, candidates in _most_alike(embedding, np.array([ears[owner] for owner in owners]), asking):
                for other in candidates:
                    pair = (min(one, other), max(one, other))
                    if pair in checked or ears.connected(owners[one], owners[other]):
                        continue
                    checked.add(pair)
                    if show_the_same(prints[pair[0]].landmarks, prints[pair[1]].landmarks):
                        ears.merge(owners[one], owners[other])
                advance(1)
        # Close copies use up a frame's candidates, so an ear that has grown searches again, beyond itself.
        asking = np.flatnonzero(sizes < [ears.subset_size(owner) for owner in owners])
    return numbered(ears)


def _most_alike(embedding: Floats, ears: Integers, asking: Integers) -> Iterator[tuple[int, list[int]]]:
    """For each frame that asks, the frames of other ears that it most resembles."""
    count, step = min(_CANDIDATES, len(embedding)), max(1, _COSINES_AT_ONCE // len(embedding))
    for start in range(0, len(asking), step):
        block = asking[start : start + step]
        cosines = embedding[block] @ embedding.T
        cosines[ears[block, None] == ears] = -np.inf
        yield from zip(block.tolist(), np.argpartition(cosines, -count)[:, -count:].tolist(), strict=True)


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


def show_the_same(one: Landmarks, other: Landmarks) -> bool:
    here, there = _twins(one, other)
    unmoved = np.hypot(*(here - there)[:, :2].T) < _TOLERANCE
    if _fill_the_view(here[unmoved]):
        return True
    return _align(here[~unmoved], there[~unmoved]) or _align(*_twins(one, other.mirrored()))


def _twins(one: Landmarks, other: Landmarks) -> tuple[Floats, Floats]:
    """The points of landmarks that are each other's closest match, row by row, the most alike first."""
    scores = one.descriptors.astype(np.float32) @ other.descriptors.astype(np.float32).T
    nearest = scores.argmax(axis=1)
    best = scores[np.arange(len(scores)), nearest]
    mutual = np.flatnonzero(best == scores.max(axis=0)[nearest])
    mutual = mutual[np.argsort(-best[mutual])]
    return one.points[mutual], other.points[nearest[mutual]]


def _fill_the_view(points: Floats) -> bool:
    in_the_middle = np.hypot(*(points[:, :2] - SIDE / 2).T) < _MIDDLE
    return _cells(points) >= _ENOUGH_UNMOVED_CELLS and _cells(points[in_the_middle]) >= _ENOUGH_MIDDLE_CELLS


def _align(here: Floats, there: Floats) -> bool:
    if len(here) < _ENOUGH_CELLS:
        return False
    here, there = here[:_MOST_PAIRS], there[:_MOST_PAIRS]
    backers = _largest_consensus(here, there)
    here, there = here[backers, :2], there[backers, :2]
    if len(here) < _ENOUGH_CELLS:
        return False
    _, fits = cv2.estimateAffinePartial2D(there, here, ransacReprojThreshold=_TOLERANCE, maxIters=50)
    return _cells(here[fits.ravel() > 0]) >= _ENOUGH_CELLS


def _largest_consensus(here: Floats, there: Floats) -> Mask:
    """Each pair proposes a turn and a zoom, which is one complex factor. Who roughly backs the best proposal?"""
    start, end = there[:, 0] + 1j * there[:, 1], here[:, 0] + 1j * here[:, 1]
    factor = here[:, 2] / there[:, 2] * np.exp(1j * (here[:, 3] - there[:, 3]))
    reach = end - end[:, None]
    lands_near = np.abs(factor[:, None] * (start - start[:, None]) - reach) < 2 + 0.25 * np.abs(reach)
    backs = lands_near & (np.abs(factor - factor[:, None]) < 0.4 * np.abs(factor))
    return backs[backs.sum(axis=1).argmax()]


def _cells(points: Floats) -> int:
    """Landmarks that crowd around one glint count once."""
    return len({(column, row) for column, row in (points[:, :2] * _CELLS_ACROSS // SIDE).tolist()})

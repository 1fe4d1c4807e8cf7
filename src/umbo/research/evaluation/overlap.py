"""Whether test pictures are near-copies of those that a model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from umbo.arrays import Integers, Mask, Rgb
from umbo.core.imaging.fingerprint import TRAINING_HASHES, perceptual_hash
from umbo.core.model.file import ModelError, ModelFile
from umbo.core.pipeline.segments import Selection
from umbo.language import gettext, ngettext
from umbo.research.evaluation.cases import LabelledCase, Scored
from umbo.research.evaluation.performance import Subgroup, subgroup_of
from umbo.research.stats.intervals import Bootstrap

NEAR_COPY_BITS = 56
"""Of 256. `python -m benchmarks.evaluate` measures the margin to different ears."""

_HASH_BYTES = 32
_TURN_DEGREES = 10
_SIDE = 92  # the hash's square then needs no further resizing


@dataclass(frozen=True, slots=True)
class Overlap:
    checked: int
    near_copies: list[str]
    in_their_groups: int
    """Further cases of the same ears or patients."""
    without_them: Subgroup | None


def overlap_of(labelled_cases: Sequence[LabelledCase], scored: Scored, bootstrap: Bootstrap) -> Overlap | None:
    """None when nothing could be checked."""
    verdicts = [is_near_copy(labelled.training_distance) for labelled in labelled_cases]
    if not (checked := sum(verdict is not None for verdict in verdicts)):
        return None
    copies = np.array(verdicts, bool)
    clean = new_to_the_model(copies, bootstrap.groups)
    rest = subgroup_of(scored.among(clean), bootstrap.among(clean)) if copies.any() and clean.any() else None
    return Overlap(
        checked,
        [labelled_cases[at].name for at in np.flatnonzero(copies).tolist()],
        int((~clean & ~copies).sum()),
        rest,
    )


def training_hashes(file: ModelFile) -> Integers | None:
    """64-bit words x pictures, or None when the file keeps no hashes."""
    hashes = file.arrays.get(TRAINING_HASHES)
    if hashes is None or not hashes.size:
        return None
    if hashes.dtype != np.uint8 or hashes.shape[1:] != (_HASH_BYTES,):
        raise ModelError("The model's hashes of its training pictures are damaged.")
    return np.ascontiguousarray(hashes).view(np.uint64).T.copy()


def nearest_training_distance(selection: Selection, hashes: Integers) -> int:
    scored_frames = [keyframe.scored for keyframe in selection.keyframes] or [selection.best]
    return min(distance_to(hashes, scored.view.pixels) for scored in scored_frames)


def distance_to(hashes: Integers, view: Rgb) -> int:
    """The fewest bits by which the view, mirrored and turned any way, differs from one of `training_hashes`."""
    small, centre = thumbnail_of(view), (_SIDE - 1) / 2
    own = [perceptual_hash(view)]
    for degrees in range(0, 360, _TURN_DEGREES):
        turned = cv2.warpAffine(small, cv2.getRotationMatrix2D((centre, centre), degrees, 1), (_SIDE, _SIDE))
        own += [perceptual_hash(turned), perceptual_hash(cv2.flip(turned, 1))]
    words = np.frombuffer(b"".join(own), np.uint64).reshape(len(own), -1, 1)
    return int(np.bitwise_count(words ^ hashes).sum(axis=1, dtype=np.uint16).min())


def thumbnail_of(view: Rgb) -> Rgb:
    """As much of a view as `distance_to` needs."""
    return cv2.resize(view, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def is_near_copy(distance: int | None) -> bool | None:
    return None if distance is None else distance <= NEAR_COPY_BITS


def new_to_the_model(copies: Mask, groups: Integers) -> Mask:
    """The cases that are no near-copy, and share no ear or patient with one."""
    return ~np.isin(groups, groups[copies])


def overlap_in_words(near_copies: int | None, checked: int) -> str:
    """`near_copies` is None for a model that keeps no hashes."""
    if near_copies is None:
        return gettext("Overlap with the training pictures could not be checked: the model file has no hashes of them.")
    counts = {"copies": f"{near_copies:,}", "cases": f"{checked:,}"}
    if near_copies:
        return ngettext(
            "Near-copies of the model's training pictures: %(copies)s of %(cases)s readable case.",
            "Near-copies of the model's training pictures: %(copies)s of %(cases)s readable cases.",
            checked,
            **counts,
        )
    return ngettext(
        "No near-copy of a training picture was found in %(cases)s readable case. "
        "The check does not find crops, or other pictures of the same ear.",
        "No near-copy of a training picture was found in %(cases)s readable cases. "
        "The check does not find crops, or other pictures of the same ear.",
        checked,
        **counts,
    )

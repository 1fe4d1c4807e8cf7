"""Read a clinic's labelled files into the vectors that a head is fitted on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from umbo.arrays import Floats
from umbo.datasets.cases import Case
from umbo.datasets.groups import Signature, group_cases, signature_of
from umbo.errors import UmboError
from umbo.evaluation.overlap import nearest_training_distance, training_hashes
from umbo.media import MediaError
from umbo.model.runtime import on_all_cores
from umbo.progress import Progress, counted
from umbo.reading.evidence import Impression
from umbo.reading.gathering import Obstacle
from umbo.reading.reader import Examination, Reader
from umbo.view.fingerprint import perceptual_hash
from umbo.vocabulary import right_answer

_Seen = tuple[Floats, Impression, bytes, int | None]


@dataclass(frozen=True, slots=True)
class Example:
    label: str
    group: int
    vector: Floats
    impression: Impression
    fingerprint: bytes
    training_distance: int | None = None
    """None when the model keeps no hashes of its training pictures."""


def read_examples(cases: Sequence[Case], reader: Reader, progress: Progress) -> tuple[list[Example], Counter[str]]:
    """The cases that can be learned from, and how many were set aside for each reason."""
    hashes = training_hashes(reader.model.file)

    def read(case: Case) -> tuple[Signature, _Seen | str]:
        try:
            gathering = reader.gather(case.path)
        except MediaError as error:
            raise UmboError(f"{case.path}: {error}") from error
        distance = None if hashes is None else nearest_training_distance(gathering, hashes)
        return signature_of(gathering, reader.scout), _seen(reader.weigh(gathering), distance)

    signatures, found = [], []
    for signature, seen in counted(on_all_cores(read, cases), progress, "Reading", len(cases)):
        signatures.append(signature)
        found.append(seen)
    classes = reader.model.card.classes
    examples = [
        Example(right_answer(case.label, classes), group, *seen)
        for case, group, seen in zip(cases, group_cases(cases, signatures, progress), found, strict=True)
        if case.label and not isinstance(seen, str)
    ]
    return examples, Counter(seen for seen in found if isinstance(seen, str))


def _seen(examination: Examination, training_distance: int | None) -> _Seen | str:
    evidence = examination.evidence
    if examination.vector is None:
        return "no ear" if evidence.obstacle is Obstacle.NOT_AN_EAR else "too poor to read"
    if len(evidence.impressions) > 1:
        return "may show both ears"
    return examination.vector, evidence.impressions[0], perceptual_hash(examination.best.view.pixels), training_distance

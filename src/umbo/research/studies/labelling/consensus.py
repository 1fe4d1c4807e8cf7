"""A form's answer as labels, and what the labellers' answers to one item come to."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from umbo.core.model.card import DIAGNOSIS
from umbo.research.studies.projects import Answer, Question

Labels = Mapping[str, str]
"""By question. One that was left open is missing."""


class ConsensusState(StrEnum):
    WAITING = "waiting"
    AGREED = "agreed"
    DISPUTED = "disputed"
    SETTLED = "settled"
    DROPPED = "dropped"


@dataclass(frozen=True, slots=True)
class Ruling:
    """The owner's decision on an item."""

    labels: Labels | None
    """None drops it."""
    basis: str | None = None
    """Of the answers that the owner saw, for a ruling that lapses when they change."""


@dataclass(frozen=True, slots=True)
class Consensus:
    standing: ConsensusState
    labels: Labels = field(default_factory=dict)
    """The final labels; while it is disputed, those that nobody disputes."""
    disputed: tuple[str, ...] = ()

    @property
    def is_diagnosis_disputed(self) -> bool:
        return DIAGNOSIS in self.disputed


def basis_of(answers: Mapping[str, Labels]) -> str:
    return hashlib.sha256(json.dumps(answers, sort_keys=True).encode()).hexdigest()[:16]


def consensus_of(
    answers: Mapping[str, Labels],
    questions: Sequence[str],
    *,
    awaited: Collection[str],
    ruling: Ruling | None = None,
    fewest: int = 2,
) -> Consensus:
    """`answers` are by labeller. Only unanimity agrees, and a label needs `fewest` people behind it.

    To leave a question open disputes nothing.
    """
    given = {name: [labels[name] for labels in answers.values() if name in labels] for name in questions}
    disputed = tuple(name for name, values in given.items() if len(set(values)) > 1)
    if ruling and ruling.basis in (None, basis_of(answers)):
        return Consensus(
            ConsensusState.DROPPED if ruling.labels is None else ConsensusState.SETTLED, ruling.labels or {}, disputed
        )
    if len(answers) < fewest or any(labeller not in answers for labeller in awaited):
        return Consensus(ConsensusState.WAITING)
    agreed = {name: values[0] for name, values in given.items() if len(values) >= fewest and name not in disputed}
    return Consensus(ConsensusState.DISPUTED if disputed else ConsensusState.AGREED, agreed, disputed)


CANNOT_BE_JUDGED = "?"
"""A class like any other when agreement is measured. A table reads it as no label."""


def questions_in(question: Question) -> tuple[str, ...]:
    return DIAGNOSIS, *question.details


def labels_of(diagnosis: str | None, findings: Mapping[str, str]) -> Labels:
    return {DIAGNOSIS: diagnosis or CANNOT_BE_JUDGED, **findings}


def as_answer(labels: Labels) -> Answer:
    """Without a diagnosis, the form has none chosen."""
    findings = dict(labels)
    diagnosis = findings.pop(DIAGNOSIS, "")
    return Answer(diagnosis=None if diagnosis == CANNOT_BE_JUDGED else diagnosis, findings=findings)

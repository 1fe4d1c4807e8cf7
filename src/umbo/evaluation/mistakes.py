"""The mistakes that most need a look."""

from dataclasses import dataclass

import numpy as np

from umbo.evaluation.scored import Scored
from umbo.evaluation.trial import Trial
from umbo.evaluation.trust import diseased_and_missed
from umbo.stats.classification import NO_ANSWER

_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Mistake:
    place: int
    """Among the evaluated cases, from 0."""
    case: str
    label: str
    predicted: str
    confidence: float | None
    firm: bool


def worst_mistakes(trial: Trial, scored: Scored) -> list[Mistake]:
    """Diseased ears called normal first, then firm answers, then by confidence. One for each group."""
    confidence, wrong = scored.confidence, ~scored.right & (scored.predicted != NO_ANSWER)
    order = np.lexsort((-confidence, ~scored.firm, ~diseased_and_missed(scored)[1]))
    worst: dict[int, int] = {}
    for at in order[wrong[order]].tolist():
        worst.setdefault(trial.groups[at], at)
    return [
        Mistake(
            place=at,
            case=trial.subjects[at].name,
            label=scored.names[scored.truth[at]],
            predicted=scored.names[scored.said[at]],
            confidence=float(confidence[at]) or None,
            firm=bool(scored.firm[at]),
        )
        for at in list(worst.values())[:_SHOWN]
    ]

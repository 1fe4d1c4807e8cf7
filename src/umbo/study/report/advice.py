"""What readers did with the model's advice, on the cases that they read in both rounds."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from umbo.arrays import Floats, Mask
from umbo.stats.classification import NO_ANSWER
from umbo.stats.crossed import CrossedBootstrap, CrossedEstimate
from umbo.study.report.answers import Question


class Event(IntEnum):
    """The columns of `events_of`."""

    PAIRED = 0
    STAYED_RIGHT = auto()
    CORRECTED = auto()
    SPOILED = auto()
    DISAGREED = auto()
    ACCEPTED = auto()
    RIGHT_WHEN_ACCEPTED = auto()
    RIGHT_WHEN_REJECTED = auto()
    KEPT_OWN = auto()
    SPOILED_AFTER_DISAGREEING = auto()
    WRONG_ADVICE = auto()
    WRONG_ADVICE_ACCEPTED = auto()


@dataclass(frozen=True, slots=True)
class Advice:
    group: str | None
    disagreements: int
    """The unaided answer differs from the model's."""
    accepted: int
    """Of those, the aided answer is the model's."""
    rejected: int
    kept_own: int
    """Of the rejected, the aided answer is the unaided one."""
    right_when_accepted: int
    right_when_rejected: int
    wrong_advice: int
    """Disagreements in which the model was wrong."""
    wrong_advice_accepted: int
    spoiled_after_disagreeing: int
    acceptance: CrossedEstimate | None
    accuracy_when_accepted: CrossedEstimate | None
    accuracy_when_rejected: CrossedEstimate | None


def events_of(question: Question, shown: Mask) -> Mask:
    """Assessments x events."""
    before, after = question.answers
    was_right, is_right = question.agree(question.answers, question.truth)
    paired = shown.all(axis=0) & (question.truth != NO_ANSWER)
    disagreed = (question.model != NO_ANSWER) & ~question.agree(before, question.model)
    accepted = disagreed & question.agree(after, question.model)
    rejected = disagreed & ~accepted
    is_wrong_advice = ~question.agree(question.model, question.truth)
    events = {
        Event.PAIRED: paired,
        Event.STAYED_RIGHT: was_right & is_right,
        Event.CORRECTED: ~was_right & is_right,
        Event.SPOILED: was_right & ~is_right,
        Event.DISAGREED: disagreed,
        Event.ACCEPTED: accepted,
        Event.RIGHT_WHEN_ACCEPTED: accepted & is_right,
        Event.RIGHT_WHEN_REJECTED: rejected & is_right,
        Event.KEPT_OWN: rejected & question.agree(after, before),
        Event.SPOILED_AFTER_DISAGREEING: disagreed & was_right & ~is_right,
        Event.WRONG_ADVICE: disagreed & is_wrong_advice,
        Event.WRONG_ADVICE_ACCEPTED: accepted & is_wrong_advice,
    }
    return np.column_stack([events[event] & paired for event in Event])


def advice_of(group: str | None, sums: Floats, bootstrap: CrossedBootstrap) -> Advice:
    """From views x events."""
    views, count = sums.T, sums[0].astype(int).tolist()
    rejected = views[Event.DISAGREED] - views[Event.ACCEPTED]
    return Advice(
        group=group,
        disagreements=count[Event.DISAGREED],
        accepted=count[Event.ACCEPTED],
        rejected=int(rejected[0]),
        kept_own=count[Event.KEPT_OWN],
        right_when_accepted=count[Event.RIGHT_WHEN_ACCEPTED],
        right_when_rejected=count[Event.RIGHT_WHEN_REJECTED],
        wrong_advice=count[Event.WRONG_ADVICE],
        wrong_advice_accepted=count[Event.WRONG_ADVICE_ACCEPTED],
        spoiled_after_disagreeing=count[Event.SPOILED_AFTER_DISAGREEING],
        acceptance=bootstrap.share(views[Event.ACCEPTED], views[Event.DISAGREED]),
        accuracy_when_accepted=bootstrap.share(views[Event.RIGHT_WHEN_ACCEPTED], views[Event.ACCEPTED]),
        accuracy_when_rejected=bootstrap.share(views[Event.RIGHT_WHEN_REJECTED], rejected),
    )

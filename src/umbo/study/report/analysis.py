"""All the figures for one question: the diagnosis, or a finding."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from umbo.arrays import Floats
from umbo.stats.classification import NO_ANSWER
from umbo.stats.crossed import CrossedBootstrap
from umbo.study.report.advice import Advice, Event, advice_of, events_of
from umbo.study.report.answers import ROUNDS, Answers, Question
from umbo.study.report.comparisons import BetweenGroups, BetweenRounds, between_groups, between_rounds
from umbo.study.report.performance import SCORED, Performance, performance_of, tally


@dataclass(frozen=True, slots=True)
class GroupResult:
    group: str | None
    """None stands for all readers, here and throughout."""
    unaided: Performance | None
    aided: Performance | None


@dataclass(frozen=True, slots=True)
class Analysis:
    model: Performance | None
    groups: list[GroupResult]
    between_rounds: list[BetweenRounds]
    between_groups: list[BetweenGroups]
    advice: list[Advice]


def analyse(answers: Answers, question: Question, bootstrap: CrossedBootstrap) -> Analysis:
    k, advised = len(question.classes), (question.model != NO_ANSWER).any()
    tallies = [
        tally(question.truth, *one, k) for one in zip(question.counted(question.answers), answers.shown, strict=True)
    ]
    sums = bootstrap.sums(np.hstack([*tallies, events_of(question, answers.shown)]))
    width = tallies[0].shape[1]
    in_rounds: dict[str | None, list[Floats]] = {}
    paired: dict[str | None, Floats] = {}
    for group, own in zip((None, *answers.groups), (sums.sum(axis=0), *sums), strict=True):
        *in_rounds[group], events = np.hsplit(own, [width, 2 * width])
        if events[0, Event.PAIRED]:
            paired[group] = events

    def scored(tallied: Floats) -> Performance | None:
        return performance_of(tallied, question.classes, bootstrap) if tallied[0, SCORED] else None

    return Analysis(
        model=scored(bootstrap.case_sums(_tally_of_model(answers, question))) if advised else None,
        groups=[GroupResult(group, *map(scored, rounds)) for group, rounds in in_rounds.items()],
        between_rounds=[between_rounds(group, events, bootstrap) for group, events in paired.items()],
        between_groups=[
            between_groups(name, {group: in_rounds[group][at] for group in pair}, bootstrap)
            for at, name in enumerate(ROUNDS)
            for pair in combinations([group for group in answers.groups if in_rounds[group][at][0, SCORED]], 2)
        ],
        advice=[advice_of(group, events, bootstrap) for group, events in paired.items() if advised],
    )


def _tally_of_model(answers: Answers, question: Question) -> Floats:
    """Cases x columns. A case counts once, however many read it."""
    said = question.counted(question.model)
    columns = tally(question.truth, said, np.ones(len(answers.case), bool), len(question.classes))
    return np.column_stack([np.bincount(answers.case, one) for one in columns.T]) / np.bincount(answers.case)[:, None]

"""How well the labellers agree on each question. It is of their own answers, whatever was settled or dropped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from umbo.arrays import Integers
from umbo.stats.bootstrap import Bootstrap
from umbo.study.labelling.consensus import Labels
from umbo.study.labelling.kappa import UNANSWERED, Kappa, kappa_of

_CONFUSIONS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Agreement:
    questions: Mapping[str, Kappa | None]
    pairs: Mapping[tuple[str, str], Kappa]
    """On the first question, for each two labellers who share an item."""
    confusions: list[tuple[tuple[str, str], int]]
    """The classes of the first question that are most often given to one item, and to how many."""


def agreement_of(items: Sequence[Mapping[str, Labels]], ears: Sequence[int], questions: Sequence[str]) -> Agreement:
    """Each item's answers are by labeller. Intervals draw the items of one ear together."""
    labellers = sorted({labeller for answers in items for labeller in answers})
    bootstrap = Bootstrap(np.array(ears))
    tables = {question: _numbered(items, labellers, question) for question in questions}
    pairs = {
        (labellers[one], labellers[other]): kappa
        for one, other in combinations(range(len(labellers)), 2)
        if (kappa := kappa_of(tables[questions[0]][:, [one, other]], bootstrap))
    }
    confusions = Counter(
        pair
        for answers in items
        for pair in combinations(sorted({labels[questions[0]] for labels in answers.values()}), 2)
    )
    kappas = {question: kappa_of(table, bootstrap) for question, table in tables.items()}
    return Agreement(kappas, pairs, confusions.most_common(_CONFUSIONS_SHOWN))


def _numbered(items: Sequence[Mapping[str, Labels]], labellers: Sequence[str], question: str) -> Integers:
    numbers: dict[str, int] = {}
    table = np.full((len(items), len(labellers)), UNANSWERED)
    for row, answers in enumerate(items):
        for column, labeller in enumerate(labellers):
            if given := answers.get(labeller, {}).get(question):
                table[row, column] = numbers.setdefault(given, len(numbers))
    return table

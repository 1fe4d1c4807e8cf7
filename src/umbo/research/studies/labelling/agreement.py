"""How well the labellers agree on each question, beyond chance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from umbo.arrays import Floats, Integers
from umbo.research.stats.intervals import Bootstrap, Estimate, percentile, ratio
from umbo.research.studies.labelling.consensus import Labels

UNANSWERED = -1


@dataclass(frozen=True, slots=True)
class Kappa:
    n: int
    """The items that at least two people answered."""
    agreement: float
    """The share of an item's pairs of answers that match, averaged over the items."""
    method: str
    estimate: Estimate | None
    """None when every answer is the same class, so that chance explains it all."""


def kappa_of(answers: Integers, bootstrap: Bootstrap) -> Kappa | None:
    """From items x people of class numbers: Cohen's for two people, Fleiss's for more."""
    shared = (answers != UNANSWERED).sum(axis=1) >= 2
    if not shared.any():
        return None
    answers = np.where(shared[:, None], answers, UNANSWERED)
    answers = answers[:, (answers != UNANSWERED).any(axis=0)]
    chose = answers[..., None] == np.arange(answers.max() + 1)  # items x people x classes
    counts = chose.sum(axis=1)
    given = np.maximum(counts.sum(axis=1), 2)  # spares the other items a division by zero
    matching = (counts * (counts - 1)).sum(axis=1) / (given * (given - 1))
    is_pair = answers.shape[1] == 2
    shares = (chose[:, 0], chose[:, 1]) if is_pair else (counts / given[:, None],) * 2
    totals = bootstrap.totals(np.column_stack([shared, matching, *shares]))
    estimate = percentile(_beyond_chance(ratio(totals[:, 1:], totals[:, :1])))
    return Kappa(int(shared.sum()), float(matching[shared].mean()), "Cohen" if is_pair else "Fleiss", estimate)


def _beyond_chance(means: Floats) -> Floats:
    """Each row holds the agreement, and then each class's share on either side of a pair."""
    first, second = np.hsplit(means[:, 1:], 2)
    chance = (first * second).sum(axis=1)
    return ratio(means[:, 0] - chance, (1 - chance).round(12))


_CONFUSIONS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class LabellerAgreement:
    questions: Mapping[str, Kappa | None]
    pairs: Mapping[tuple[str, str], Kappa]
    """On the first question, for each two labellers who share an item."""
    confusions: list[tuple[tuple[str, str], int]]
    """The classes of the first question that are most often given to one item, and to how many."""


def agreement_of(
    items: Sequence[Mapping[str, Labels]], ears: Sequence[int], questions: Sequence[str]
) -> LabellerAgreement:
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
    return LabellerAgreement(kappas, pairs, confusions.most_common(_CONFUSIONS_SHOWN))


def _numbered(items: Sequence[Mapping[str, Labels]], labellers: Sequence[str], question: str) -> Integers:
    numbers: dict[str, int] = {}
    table = np.full((len(items), len(labellers)), UNANSWERED)
    for row, answers in enumerate(items):
        for column, labeller in enumerate(labellers):
            if given := answers.get(labeller, {}).get(question):
                table[row, column] = numbers.setdefault(given, len(numbers))
    return table

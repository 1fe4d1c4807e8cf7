"""Choose a trainee's next practice case: what they confuse comes back sooner and more often."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from umbo.study.practice.dealing import Card
from umbo.vocabulary import agrees

GAPS = (4, 12, 36)
"""A missed case is due after so many others: at first, then after one and after two right answers in a row."""
_REVIEW_SHARE = 0.5  # at most, so that a run of errors cannot shut out new cases
_RESTING = 3  # the latest ears, whose labels are still in mind
_FADING = 0.95  # of a confusion, with each answer
_PULL = 1.0  # one fresh confusion doubles the chance of both its conditions
_MISSED_WEIGHT = 8  # against a case that was never missed, and halved by each right answer


@dataclass(frozen=True, slots=True)
class Attempt:
    card: Card
    answer: str

    @property
    def is_right(self) -> bool:
        return agrees(self.answer, self.card.label)


def next_card(cards: Sequence[Card], attempts: Sequence[Attempt], rng: random.Random, shown: Collection[int]) -> Card:
    """`shown` holds the ears that were just on the screen as look-alikes.

    Every choice is a draw, so that a case's place in the order does not tell its answer.
    """
    rested = _rested(cards, attempts, shown)
    last_asked = {attempt.card.id: turn for turn, attempt in enumerate(attempts)}
    streaks = streaks_since_a_miss(attempts)
    owed = {id_: len(attempts) - 1 - last_asked[id_] >= GAPS[run] for id_, run in streaks.items() if run < len(GAPS)}
    due = [card for card in rested if owed.get(card.id)]
    if due and rng.random() < _REVIEW_SHARE:
        return rng.choices(due, [1 / GAPS[streaks[card.id]] for card in due])[0]

    pull = _confusion(attempts)
    if unseen := [card for card in rested if card.id not in last_asked]:
        met = {attempt.card.ear for attempt in attempts}
        by_label = defaultdict(list)
        for card in unseen:
            by_label[card.label].append(card)
        (label,) = rng.choices(list(by_label), [1 + _PULL * pull[label] for label in by_label])
        return rng.choice([card for card in by_label[label] if card.ear not in met] or by_label[label])

    def weight(card: Card) -> float:
        missed = max(1, _MISSED_WEIGHT >> streaks[card.id]) if card.id in streaks else 1
        return missed * (1 + _PULL * pull[card.label]) * (len(attempts) - last_asked[card.id])

    return rng.choices(rested, [weight(card) for card in rested])[0]


def streaks_since_a_miss(attempts: Sequence[Attempt]) -> dict[str, int]:
    """For each case that was ever missed, the right answers since."""
    streaks: dict[str, int] = {}
    for attempt in attempts:
        if not attempt.is_right:
            streaks[attempt.card.id] = 0
        elif attempt.card.id in streaks:
            streaks[attempt.card.id] += 1
    return streaks


def _rested(cards: Sequence[Card], attempts: Sequence[Attempt], shown: Collection[int]) -> Sequence[Card]:
    """A small deck gives up the older of its restrictions first."""
    latest = [attempt.card.ear for attempt in attempts[-_RESTING:]]
    for barred in ({*latest, *shown}, {*latest[-1:], *shown}, set(latest[-1:])):
        if rested := [card for card in cards if card.ear not in barred]:
            return rested
    return cards


def _confusion(attempts: Sequence[Attempt]) -> Counter[str]:
    """An error counts for the true condition and for the one that it was taken for."""
    pull: Counter[str] = Counter()
    for age, attempt in enumerate(reversed(attempts)):
        if not attempt.is_right:
            pull.update(dict.fromkeys((attempt.card.label, attempt.answer), _FADING**age))
    return pull

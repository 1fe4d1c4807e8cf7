"""Deal a deck's ears into two matched tests, examples and practice, so that no ear has two parts to play."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

_EXAMPLE_SHARE = 5  # one ear in so many
_MOST_EXAMPLES = 12
_KEPT_FROM_TESTS = 2  # ears of each condition: one to practise on, and one to show beside it


class Role(StrEnum):
    PRACTICE = "practice"
    EXAMPLE = "example"
    """Shown with its label as a look-alike, and therefore never asked."""
    TEST_A = "test_a"
    TEST_B = "test_b"
    SET_ASIDE = "set_aside"
    """Another picture of a test's ear or patient, or one that another deck tests."""


@dataclass(frozen=True, slots=True)
class Candidate:
    id: str
    label: str
    ear: int
    """Shared by the pictures of one ear or one patient."""
    difficulty: float


@dataclass(frozen=True, slots=True)
class Card:
    """A case in a deck."""

    id: str
    label: str
    ear: int
    role: Role
    pair: int | None = None
    """Shared by a test's case and its match in the other test."""


def deal(candidates: Sequence[Candidate], test_length: int, seed: int, earlier: Sequence[Card] = ()) -> list[Card]:
    """The tests are shorter than `test_length` if the ears do not suffice.

    An ear that `earlier` decks teach is not tested, and one that they test is not taught: a trainee may have both.
    """
    rng = random.Random(seed)
    ears = _ears_by_label(candidates, rng)
    tested: dict[str, tuple[Role, int]] = {}
    taught = {card.ear for card in earlier if card.role in (Role.PRACTICE, Role.EXAMPLE)}
    roles = {card.ear: Role.SET_ASIDE for card in earlier if card.ear not in taught}
    untaught = {label: [ear for ear in own if ear.face.ear not in taught] for label, own in ears.items()}
    lead = 0.0  # how much harder test A is so far
    for label, count in _pairs_by_label(ears, untaught, test_length).items():
        for easier, harder in _matched(untaught[label], count):
            in_a, in_b = (easier, harder) if lead > 0 else (harder, easier)
            lead += in_a.difficulty - in_b.difficulty
            pair = len(tested) // 2
            tested |= {in_a.id: (Role.TEST_A, pair), in_b.id: (Role.TEST_B, pair)}
            roles |= dict.fromkeys((in_a.ear, in_b.ear), Role.SET_ASIDE)
    for of_label in ears.values():
        left = [ear for ear in of_label if ear.face.ear not in roles]
        count = min(_MOST_EXAMPLES, max(1, len(left) // _EXAMPLE_SHARE), len(left) - 1)
        roles |= {ear.face.ear: Role.EXAMPLE for ear in left[:count]}
    return [
        Card(one.id, one.label, one.ear, *tested.get(one.id, (roles.get(one.ear, Role.PRACTICE), None)))
        for one in candidates
    ]


@dataclass(frozen=True, slots=True)
class _Ear:
    face: Candidate  # the one picture that a test would show
    size: int
    is_mixed: bool


def _ears_by_label(candidates: Iterable[Candidate], rng: random.Random) -> dict[str, list[_Ear]]:
    """Those that cost practice least come first. Mixed labels, which may be a mistake, come last."""
    pictures: defaultdict[int, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        pictures[candidate.ear].append(candidate)
    ears = [_Ear(rng.choice(own), len(own), len({one.label for one in own}) > 1) for own in pictures.values()]
    rng.shuffle(ears)
    by_label = defaultdict(list)
    for ear in sorted(ears, key=lambda ear: (ear.is_mixed, ear.size)):
        by_label[ear.face.label].append(ear)
    return dict(sorted(by_label.items()))


def _pairs_by_label(ears: dict[str, list[_Ear]], untaught: dict[str, list[_Ear]], test_length: int) -> Counter[str]:
    """As even as can be, so that guessing the commonest condition earns little. A third of the ears stay out."""
    room = {
        label: min(len(own) // 3, (len(own) - _KEPT_FROM_TESTS) // 2, len(untaught[label]) // 2)
        for label, own in ears.items()
    }
    places = sorted((turn, -most, label) for label, most in room.items() for turn in range(most))
    pairs = Counter(label for *_, label in places[:test_length])
    return pairs if len(pairs) > 1 else Counter()  # one condition alone tests nothing


def _matched(ears: Sequence[_Ear], count: int) -> list[tuple[Candidate, Candidate]]:
    """From each of `count` bands of difficulty, the two ears that differ least. The easier one is first."""
    dearest = ears[2 * count - 1]
    pool = [ear.face for ear in ears if (ear.is_mixed, ear.size) <= (dearest.is_mixed, dearest.size)]
    pool.sort(key=lambda face: face.difficulty)
    bands = (pool[len(pool) * band // count : len(pool) * (band + 1) // count] for band in range(count))
    return [min(pairwise(band), key=lambda two: two[1].difficulty - two[0].difficulty) for band in bands]

import random
from collections import Counter
from itertools import pairwise

from umbo.research.studies.practice.decks import DeckCase, Role
from umbo.research.studies.practice.progress import Attempt
from umbo.research.studies.practice.session import next_case

LABELS = ("normal", "wax", "effusion", "tube")


def deck(size, pictures_of_an_ear=1):
    ears = [at // pictures_of_an_ear for at in range(size)]
    return [DeckCase(at, LABELS[ear % 4], ear, Role.PRACTICE) for at, ear in enumerate(ears)]


def practise(cards, turns, answer, seed=0):
    rng, attempts = random.Random(seed), []
    for _ in range(turns):
        card = next_case(cards, attempts, rng, shown=())
        attempts.append(Attempt(card, answer(card)))
    return [attempt.case for attempt in attempts]


def test_without_errors_every_case_comes_before_any_comes_again():
    cards = deck(40)
    assert set(practise(cards, 40, lambda card: card.label)) == set(cards)


def test_a_case_that_is_always_missed_comes_far_more_often():
    counts = Counter(card.id for card in practise(deck(40), 400, lambda card: "wax" if card.id == 0 else card.label))
    assert counts.pop(0) > 3 * max(counts.values())


def test_a_case_missed_once_returns_at_growing_gaps():
    seen = []

    def answer(card):
        seen.append(card)
        return "?" if len(seen) == 1 else card.label

    asked = practise(deck(400), 200, answer)
    turns = [turn for turn, card in enumerate(asked) if card == asked[0]]
    first, second, third = (later - earlier - 1 for earlier, later in pairwise(turns))
    assert 4 <= first < 12 <= second < 36 <= third


def test_new_cases_lean_to_both_conditions_of_a_confusion():
    asked = practise(deck(2000), 400, lambda card: "normal" if card.label == "effusion" else card.label)
    counts = Counter(card.label for card in set(asked))
    assert min(counts["effusion"], counts["normal"]) > 3 * max(counts["wax"], counts["tube"])


def test_errors_alone_do_not_shut_out_new_cases():
    assert len(set(practise(deck(400), 100, lambda _: "?"))) > 40


def test_an_ear_rests_after_its_label_was_shown():
    cards = deck(24, pictures_of_an_ear=4)
    ears = [card.ear for card in practise(cards, 200, lambda _: "?")]
    assert all(len(set(ears[at : at + 4])) == 4 for at in range(197))
    assert {next_case(cards, [], random.Random(seed), shown={0, 1, 2, 3}).ear for seed in range(50)} == {4, 5}


def test_the_smallest_decks_still_give_a_case():
    assert [card.id for card in practise(deck(2), 4, lambda _: "?")] in ([0, 1, 0, 1], [1, 0, 1, 0])
    assert len(practise(deck(1), 3, lambda _: "?")) == 3

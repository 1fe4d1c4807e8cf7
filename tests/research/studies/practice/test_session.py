import random
from collections import Counter
from itertools import pairwise

import numpy as np

from umbo.research.studies.practice.decks import DeckCase, Role
from umbo.research.studies.practice.progress import Attempt
from umbo.research.studies.practice.session import look_alikes, next_case

LABELS = ("normal", "wax", "effusion", "tube")


def deck(size, pictures_of_an_ear=1):
    ears = [at // pictures_of_an_ear for at in range(size)]
    return [DeckCase(at, LABELS[ear % 4], ear, Role.PRACTICE) for at, ear in enumerate(ears)]


def practise(cases, turns, answer, seed=0):
    rng, attempts = random.Random(seed), []
    for _ in range(turns):
        case = next_case(cases, attempts, rng, shown=())
        attempts.append(Attempt(case, answer(case)))
    return [attempt.case for attempt in attempts]


def test_without_errors_every_case_comes_before_any_comes_again():
    cases = deck(40)
    assert set(practise(cases, 40, lambda case: case.label)) == set(cases)


def test_a_case_that_is_always_missed_comes_far_more_often():
    counts = Counter(case.id for case in practise(deck(40), 400, lambda case: "wax" if case.id == 0 else case.label))
    assert counts.pop(0) > 3 * max(counts.values())


def test_a_case_missed_once_returns_at_growing_gaps():
    seen = []

    def answer(case):
        seen.append(case)
        return "?" if len(seen) == 1 else case.label

    asked = practise(deck(400), 200, answer)
    turns = [turn for turn, case in enumerate(asked) if case == asked[0]]
    first, second, third = (later - earlier - 1 for earlier, later in pairwise(turns))
    assert 4 <= first < 12 <= second < 36 <= third


def test_new_cases_lean_to_both_conditions_of_a_confusion():
    asked = practise(deck(2000), 400, lambda case: "normal" if case.label == "effusion" else case.label)
    counts = Counter(case.label for case in set(asked))
    assert min(counts["effusion"], counts["normal"]) > 3 * max(counts["wax"], counts["tube"])


def test_errors_alone_do_not_shut_out_new_cases():
    assert len(set(practise(deck(400), 100, lambda _: "?"))) > 40


def test_an_ear_rests_after_its_label_was_shown():
    cases = deck(24, pictures_of_an_ear=4)
    ears = [case.ear for case in practise(cases, 200, lambda _: "?")]
    assert all(len(set(ears[at : at + 4])) == 4 for at in range(197))
    assert {next_case(cases, [], random.Random(seed), shown={0, 1, 2, 3}).ear for seed in range(50)} == {4, 5}


def test_the_smallest_decks_still_give_a_case():
    assert [case.id for case in practise(deck(2), 4, lambda _: "?")] in ([0, 1, 0, 1], [1, 0, 1, 0])
    assert len(practise(deck(1), 3, lambda _: "?")) == 3


# Each is a label, an ear, and its angle from the first.
PICTURES = [("wax", 0, 0), ("wax", 0, 1), ("wax", 1, 30), ("wax", 1, 31), ("wax", 2, 50), ("wax", 3, 60)]
PICTURES += [("tube", 4, 5), ("normal", 5, 70), ("normal", 6, 20), ("normal", 7, 80)]
EXAMPLES = [DeckCase(at, label, ear, Role.EXAMPLE) for at, (label, ear, _) in enumerate(PICTURES)]
EMBEDDING = {
    at: np.array([np.cos(np.radians(case[2])), np.sin(np.radians(case[2]))]) for at, case in enumerate(PICTURES)
}


def ids(answer):
    return [case.id for case in look_alikes(EXAMPLES[0], answer, EXAMPLES, EMBEDDING)]


def test_a_right_answer_gets_the_nearest_other_ears_with_and_without_its_label():
    assert ids("wax") == [2, 6, 4, 8]


def test_a_wrong_answer_gets_the_nearest_of_what_was_answered():
    assert ids("normal") == [2, 8, 4, 7]

import numpy as np

from umbo.research.studies.practice.decks import DeckCase, Role
from umbo.research.studies.practice.session import look_alikes

# Each is a label, an ear, and its angle from the first.
CASES = [("wax", 0, 0), ("wax", 0, 1), ("wax", 1, 30), ("wax", 1, 31), ("wax", 2, 50), ("wax", 3, 60)]
CASES += [("tube", 4, 5), ("normal", 5, 70), ("normal", 6, 20), ("normal", 7, 80)]
CARDS = [DeckCase(at, label, ear, Role.EXAMPLE) for at, (label, ear, _) in enumerate(CASES)]
EMBEDDING = {at: np.array([np.cos(np.radians(case[2])), np.sin(np.radians(case[2]))]) for at, case in enumerate(CASES)}


def ids(answer):
    return [card.id for card in look_alikes(CARDS[0], answer, CARDS, EMBEDDING)]


def test_a_right_answer_gets_the_nearest_other_ears_with_and_without_its_label():
    assert ids("wax") == [2, 6, 4, 8]


def test_a_wrong_answer_gets_the_nearest_of_what_was_answered():
    assert ids("normal") == [2, 8, 4, 7]

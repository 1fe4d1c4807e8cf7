import pytest
from scipy.stats import ttest_rel

from umbo.study.practice.dealing import Card, Role
from umbo.study.practice.repetition import Attempt
from umbo.study.practice.scores import Results, Score, hardest, mean_change, score, together

CARDS = [Card(at, "wax", at, Role.PRACTICE) for at in range(10)]


def sat(right):
    return [Attempt(card, "wax" if card.id < right else "normal") for card in CARDS]


def test_the_mean_change_has_the_paired_t_interval():
    before, after = [3, 5, 4, 6, 2], [7, 6, 9, 6, 5]
    found = mean_change([Results(sat(one), [], sat(two)) for one, two in zip(before, after, strict=True)])
    low, high = ttest_rel(after, before).confidence_interval()
    assert (found.value, found.low, found.high) == pytest.approx((0.26, low / 10, high / 10))


def test_equal_changes_claim_no_interval():
    assert mean_change([Results(sat(1), [], sat(3)), Results(sat(5), [], sat(7))]) is None


def test_a_class_is_compared_on_those_who_finished_both_tests():
    whole = together([Results(sat(4), sat(1), sat(8)), Results(sat(0), sat(2), [])])
    assert (score(whole.before), score(whole.practice), score(whole.after)) == (
        Score(4, 10),
        Score(3, 20),
        Score(8, 10),
    )
    assert whole.confusions() == [("wax", "normal", 17)]


def test_the_hardest_cases_count_each_trainee_at_first_sight():
    class_ = [Results([], sat(8) + sat(10), []), Results([], sat(9) + sat(0), [])]
    assert hardest(class_) == [(CARDS[9], Score(0, 2)), (CARDS[8], Score(1, 2))]


@pytest.mark.parametrize(("tens", "length", "count"), [(1, 10, 1), (12, 10, 12), (13, 20, 6), (100, 80, 12)])
def test_the_curve_has_at_most_twelve_whole_runs(tens, length, count):
    assert Results([], sat(7) * tens + sat(0)[:3], []).runs == [Score(7 * length // 10, length)] * count

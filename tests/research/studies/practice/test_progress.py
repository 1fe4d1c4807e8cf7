import pytest
from scipy.stats import ttest_rel

from umbo.research.studies.practice.decks import DeckCase, Role
from umbo.research.studies.practice.progress import (
    Attempt,
    PracticeResults,
    PracticeScore,
    hardest,
    mean_change,
    pooled,
    score,
)

CASES = [DeckCase(at, "wax", at, Role.PRACTICE) for at in range(10)]


def attempts_with(right):
    return [Attempt(case, "wax" if case.id < right else "normal") for case in CASES]


def test_the_mean_change_has_the_paired_t_interval():
    before, after = [3, 5, 4, 6, 2], [7, 6, 9, 6, 5]
    found = mean_change(
        [PracticeResults(attempts_with(one), [], attempts_with(two)) for one, two in zip(before, after, strict=True)]
    )
    low, high = ttest_rel(after, before).confidence_interval()
    assert (found.value, found.low, found.high) == pytest.approx((0.26, low / 10, high / 10))


def test_equal_changes_claim_no_interval():
    assert (
        mean_change(
            [
                PracticeResults(attempts_with(1), [], attempts_with(3)),
                PracticeResults(attempts_with(5), [], attempts_with(7)),
            ]
        )
        is None
    )


def test_a_class_is_compared_on_those_who_finished_both_tests():
    whole = pooled(
        [
            PracticeResults(attempts_with(4), attempts_with(1), attempts_with(8)),
            PracticeResults(attempts_with(0), attempts_with(2), []),
        ]
    )
    assert (score(whole.before), score(whole.practice), score(whole.after)) == (
        PracticeScore(4, 10),
        PracticeScore(3, 20),
        PracticeScore(8, 10),
    )
    assert whole.confusions() == [("wax", "normal", 17)]


def test_the_hardest_cases_count_each_trainee_at_first_sight():
    class_ = [
        PracticeResults([], attempts_with(8) + attempts_with(10), []),
        PracticeResults([], attempts_with(9) + attempts_with(0), []),
    ]
    assert hardest(class_) == [(CASES[9], PracticeScore(0, 2)), (CASES[8], PracticeScore(1, 2))]


@pytest.mark.parametrize(("tens", "length", "count"), [(1, 10, 1), (12, 10, 12), (13, 20, 6), (100, 80, 12)])
def test_the_curve_has_at_most_twelve_whole_runs(tens, length, count):
    assert (
        PracticeResults([], attempts_with(7) * tens + attempts_with(0)[:3], []).runs
        == [PracticeScore(7 * length // 10, length)] * count
    )

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa

from umbo.research.stats.intervals import Bootstrap
from umbo.research.stats.kappa import UNANSWERED, kappa_of


def noisy(items, people):
    rng = np.random.default_rng(1)
    truth = rng.choice(4, (items, 1), p=[0.5, 0.3, 0.15, 0.05])
    return np.where(
        rng.random((items, people)) < np.linspace(0.9, 0.5, people), truth, rng.integers(4, size=(items, people))
    )


def alone(answers):
    return kappa_of(np.array(answers), Bootstrap(np.arange(len(answers))))


def test_two_people_get_cohens_kappa_with_an_interval_near_the_textbooks():
    answers = noisy(400, 2)
    found, textbook = alone(answers), cohens_kappa(np.histogram2d(*answers.T, bins=4)[0])
    assert (found.method, found.n) == ("Cohen", 400)
    assert found.agreement == pytest.approx(np.mean(answers[:, 0] == answers[:, 1]))
    assert found.estimate.value == pytest.approx(cohen_kappa_score(*answers.T))
    assert (found.estimate.low, found.estimate.high) == pytest.approx(
        (textbook.kappa_low, textbook.kappa_upp), abs=0.01
    )


def test_more_people_get_fleisss():
    answers = noisy(100, 4)
    assert alone(answers).method == "Fleiss"
    assert alone(answers).estimate.value == pytest.approx(fleiss_kappa(aggregate_raters(answers)[0]))


def test_lone_answers_and_idle_people_change_nothing():
    answers = noisy(50, 2)
    padded = np.pad(np.vstack([answers, [[0, UNANSWERED]]]), ((0, 0), (1, 0)), constant_values=UNANSWERED)
    found = alone(padded)
    assert (found.method, found.n) == ("Cohen", 50)
    assert found.estimate.value == pytest.approx(cohen_kappa_score(*answers.T))
    assert alone([[0, UNANSWERED]]) is None


def test_kappa_is_undefined_when_everyone_always_says_the_same():
    found = alone([[1, 1, 1]] * 7)
    assert (found.agreement, found.estimate) == (1, None)


def test_copies_of_one_ear_do_not_narrow_the_interval():
    answers = noisy(60, 2)
    once, fivefold = (
        alone(answers).estimate,
        kappa_of(np.tile(answers, (5, 1)), Bootstrap(np.tile(np.arange(60), 5))).estimate,
    )
    assert (fivefold.low, fivefold.high) == pytest.approx((once.low, once.high))

import numpy as np
import pytest
from sklearn import metrics

from umbo.research.stats.classification import one_hot
from umbo.research.stats.rates import binary_rates, macro_rates


def test_the_rates_of_a_table_that_is_counted_by_hand():
    has, called = np.repeat([[True, True, False, False], [True, False, True, False]], [8, 2, 4, 6], axis=1)
    expected = {"sensitivity": 0.8, "specificity": 0.6, "ppv": 8 / 12, "npv": 0.75, "dice": 16 / 22, "accuracy": 0.7}
    assert binary_rates(has, called) == pytest.approx(expected)


def test_a_rate_with_nothing_to_divide_by_is_left_out():
    assert set(binary_rates(np.ones(3, bool), np.zeros(3, bool))) == {"sensitivity", "npv", "dice", "accuracy"}


def test_macro_means_are_scikit_learns_though_a_class_is_never_called():
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(4, size=200), rng.integers(3, size=200)
    found = macro_rates(one_hot(truth, 4), one_hot(predicted, 4))
    expected = metrics.precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)
    assert (found["ppv"], found["sensitivity"], found["dice"]) == pytest.approx(expected[:3])

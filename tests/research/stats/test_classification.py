import numpy as np
import pytest
from sklearn import metrics

from umbo.research.stats.classification import NO_ANSWER, balanced_accuracy, confusion, one_hot
from umbo.research.stats.intervals import Bootstrap
from umbo.research.stats.rates import rates


@pytest.mark.parametrize("groups", [np.arange(150), np.arange(150) // 3])
def test_rates_agree_with_scikit_learn_when_a_class_is_never_answered(trial, groups):
    predicted = np.where(trial.predicted == 3, NO_ANSWER, trial.predicted)
    each, macro = rates(one_hot(trial.truth, 5), one_hot(predicted, 5), Bootstrap(groups, draws=50))
    tn, fp, fn, tp = metrics.multilabel_confusion_matrix(trial.truth, predicted, labels=range(4)).reshape(4, 4).T
    ppv, recall, dice, _ = metrics.precision_recall_fscore_support(
        trial.truth, predicted, labels=range(4), zero_division=0
    )
    expected = {
        "sensitivity": recall,
        "specificity": tn / (tn + fp),
        "ppv": ppv,
        "npv": tn / (tn + fn),
        "dice": dice,
        "one_vs_rest_accuracy": (tp + tn) / 150,
        "one_vs_rest_balanced_accuracy": (recall + tn / (tn + fp)) / 2,
    }
    for name, values in expected.items():
        assert [getattr(one, name).value for one in each[:3]] == pytest.approx(values[:3])
        assert getattr(macro, name).value == pytest.approx(values.mean())
    assert each[3].ppv is each[4].sensitivity is None


def test_balanced_accuracy_agrees_with_scikit_learn_in_each_draw(trial):
    bootstrap = Bootstrap(np.arange(150), draws=5)
    expected = [
        metrics.balanced_accuracy_score(trial.truth, trial.predicted, sample_weight=weights)
        for weights in next(bootstrap.blocks())
    ]
    assert balanced_accuracy(trial.truth, trial.truth == trial.predicted, bootstrap) == pytest.approx(expected)


def test_no_answer_has_the_last_column_of_the_confusion_matrix():
    assert confusion(np.array([0, 0, 1, 1]), np.array([0, 1, NO_ANSWER, 1]), 2).tolist() == [[1, 1, 0], [0, 1, 1]]


def test_a_rare_class_that_a_draw_lacks_does_not_lift_the_balanced_accuracy():
    truth = np.r_[np.zeros(50, int), 1]
    assert set(balanced_accuracy(truth, truth == 0, Bootstrap(np.arange(51)))) == {0.5}

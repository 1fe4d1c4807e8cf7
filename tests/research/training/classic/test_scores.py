import numpy as np
import pytest
from sklearn import metrics

from umbo.research.training.classic import scores_of


def test_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=200)
    shares = rng.dirichlet(np.ones(4), 200) * 0.8 + np.eye(4)[labels] * 0.2
    predicted = shares.argmax(axis=1)
    tn, fp, fn, tp = metrics.multilabel_confusion_matrix(labels, predicted).reshape(4, 4).T
    assert scores_of(labels, shares) == pytest.approx(
        (
            np.mean((tp + tn) / (tp + tn + fp + fn)),
            metrics.recall_score(labels, predicted, average="macro"),
            np.mean(tn / (tn + fp)),
            metrics.precision_score(labels, predicted, average="macro"),
            metrics.roc_auc_score(labels, shares, multi_class="ovr"),
            metrics.accuracy_score(labels, predicted),
        )
    )


def test_the_papers_test_accuracy_is_its_sensitivity_counted_one_against_the_rest():
    labels = np.tile(np.arange(4), 250)
    scores = scores_of(labels, np.eye(4)[(labels + (np.arange(1000) < 122)) % 4])
    assert (scores.one_vs_rest_accuracy, scores.accuracy) == pytest.approx((0.939, 0.878))

import numpy as np
import pytest
import torch
from matplotlib.text import Text
from sklearn.tree import DecisionTreeClassifier
from statsmodels.stats.weightstats import DescrStatsW

from umbo.core.model.card import Output
from umbo.research.training.video.report import Tree, draw_tree, grow, over_splits

OUTPUTS = (
    Output(name="diagnosis", classes=("acute_otitis_media", "no_aom")),
    Output(name="position", classes=("bulging", "neutral", "retracted")),
    Output(name="distinct_erythema", classes=("no", "yes")),
)


def ears(seed):
    """Acute otitis media is a bulging and red drum."""
    rng = np.random.default_rng(seed)
    position, red = rng.dirichlet([0.5] * 3, 300), rng.dirichlet([0.5] * 2, 300)
    logits = {"position": torch.tensor(position).log(), "distinct_erythema": torch.tensor(red).log()}
    return logits, np.column_stack([position, red[:, 1]]), np.where((position[:, 0] > 0.4) & (red[:, 1] > 0.3), 0, 1)


def test_the_tree_decides_new_ears_as_scikit_learn_does():
    (logits, shares, labels), (new_logits, new_shares, _) = ears(0), ears(1)
    said = Tree(grow(logits, labels, OUTPUTS, 3), OUTPUTS)(new_logits)
    assert said.argmax(dim=1).tolist() == DecisionTreeClassifier().fit(shares, labels).predict(new_shares).tolist()
    assert np.allclose(said.exp().sum(dim=1), 1)


def test_the_drawing_asks_the_rule_that_made_the_labels():
    logits, _, labels = ears(0)
    texts = [text.get_text() for text in draw_tree(grow(logits, labels, OUTPUTS, 3), OUTPUTS[0].classes).findobj(Text)]
    assert sorted(text.split("\n")[0] for text in texts if "?" in text) == ["Distinct erythema", "Position: bulging"]
    sick = sum(labels == 0)
    assert f"Acute otitis media\n{sick} of {sick} ears" in texts


def test_features_that_tell_nothing_give_one_leaf():
    logits = {"position": torch.zeros(4, 3), "distinct_erythema": torch.zeros(4, 2)}
    root = grow(logits, np.array([0, 1, 1, 1]), OUTPUTS, 3)
    assert np.allclose(Tree(root, OUTPUTS)(logits).exp(), [[2 / 6, 4 / 6]] * 4)


def test_the_interval_of_the_mean_is_students():
    values = [0.7, 0.8, 0.75, 0.9, 0.85]
    spread = over_splits([{"sensitivity": value} for value in values] + [{"ppv": 1.0}])
    assert spread["sensitivity"]["interval_of_mean"] == pytest.approx(DescrStatsW(values).tconfint_mean(), abs=1e-3)
    assert "interval_of_mean" not in spread["ppv"]

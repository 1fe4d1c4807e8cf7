from dataclasses import replace

import cv2
import numpy as np
import pytest

from tests.research.training.fits import fit_for
from umbo.core.model.descriptors import load_descriptor
from umbo.core.model.file import ModelFile
from umbo.core.model.model import Model
from umbo.io.tables import read_table
from umbo.research.training.recipes.viscaino import Recipe, Settings

CLASSES = ("normal", "tympanosclerosis", "wax")


def synthetic(label, rng):
    """Each class has its own grain and colour."""
    kind = CLASSES.index(label)
    grain = cv2.GaussianBlur(rng.normal(size=(64, 64)), (0, 0), (6, 2, 0.7)[kind])
    return (np.roll((190, 120, 60), kind) + 25 * (grain / grain.std())[..., None]).clip(0, 255).astype(np.uint8)


def prepared(tmp_path, ears=6, **settings):
    recipe, rng, labels = Recipe(Settings(size=64, **settings)), np.random.default_rng(0), CLASSES * ears
    views = [[synthetic(label, rng) for _ in range(1 + at % 2)] for at, label in enumerate(labels)]
    return recipe, fit_for(recipe, views, labels, tmp_path)


@pytest.mark.parametrize(("descriptor", "classifier"), [("mr8", "svm"), ("dct", "knn"), ("ccv", "tree")])
def test_the_saved_model_agrees_with_the_trained_one_and_has_learned(tmp_path, descriptor, classifier):
    recipe, fit = prepared(tmp_path, descriptor=descriptor, classifier=classifier)
    recipe.learn(fit).save(tmp_path / "model.umbo")
    model = Model(ModelFile.open(tmp_path / "model.umbo"))
    _, arrays, trained = recipe.trained(fit)
    for label in CLASSES:
        view = synthetic(label, np.random.default_rng(1))
        vectors = [model.encode(view)["vector"]]
        expected = trained.predict_proba([load_descriptor(descriptor, arrays)(view)])[0]
        np.testing.assert_allclose(np.exp(model.logits(vectors)), expected + 0.01, atol=1e-3)
        assert next(iter(model.probabilities(vectors))) == label


def test_all_nine_are_compared_and_the_best_is_kept_the_same_each_time(tmp_path):
    recipe, fit = prepared(tmp_path, splits=3)
    model, table = recipe.learn(fit), fit.record["comparison"]
    assert len({(row["descriptor"], row["classifier"]) for row in table}) == 9
    best = max(table, key=lambda row: row["one_vs_rest_accuracy"])
    assert (model.card.encoder, fit.record["classifier"]) == (best["descriptor"], best["classifier"])
    assert fit.record["splits"] == 3
    assert recipe.learn(fit).identity == model.identity

    recipe.report(replace(model, card=model.card.model_copy(update={"results": fit.record})), tmp_path)
    assert read_table(tmp_path / "comparison.csv", required=()).rows[0].text("descriptor") == model.card.encoder


def test_a_deadline_that_has_passed_still_gives_a_model_of_every_class(tmp_path):
    recipe, fit = prepared(tmp_path, ears=8)
    model = Model(recipe.learn(replace(fit, deadline=0)))
    assert (fit.record["splits"], fit.record["files_learned"]) == (1, 15)
    for label in CLASSES:
        vector = model.encode(synthetic(label, np.random.default_rng(1)))["vector"]
        assert next(iter(model.probabilities([vector]))) == label


def test_with_no_ear_to_validate_on_the_papers_winner_is_taken(tmp_path):
    recipe, fit = prepared(tmp_path, splits=2)
    fit = replace(fit, taught=np.arange(len(CLASSES)))
    assert (recipe.learn(fit).card.encoder, fit.record["classifier"], fit.record["splits"]) == ("mr8", "svm", 0)

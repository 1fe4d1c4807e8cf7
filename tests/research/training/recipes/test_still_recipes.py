from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.research.training.jobs import job_for
from umbo.core.model.model import Model
from umbo.research.training.cache import packed, unpacked
from umbo.research.training.recipes.asan import AsanRecipe, AsanSettings
from umbo.research.training.recipes.livingstone import LivingstoneRecipe, LivingstoneSettings

LABELS = ["normal", "wax"] * 10
VIEWS = np.random.default_rng(0).integers(0, 60, (20, 1, 32, 32, 3), np.uint8)
VIEWS[1::2, :, 8:24, 8:24] += 150


def fitted(recipe, tmp_path, **more):
    """A function that learns, and gives the model file with the network that it came from."""
    job = job_for(recipe, VIEWS, LABELS, tmp_path, **more)

    def learn(**changes):
        network = recipe.trained(own := replace(job, **changes))
        return recipe.exported(network, own), network

    return learn


def answers(file, view):
    model = Model(file)
    return model.answers([model.encode(view[0])["vector"]])


def small_cnn(**settings):

    return LivingstoneRecipe(LivingstoneSettings(size=32, per_class=32, batch_size=8, **settings))


def test_livingstone_learns_and_each_export_agrees_with_its_own_network(tmp_path):
    learn = fitted(small_cnn(epochs=6), tmp_path)
    for seed in (0, 1):  # the second reuses the graph
        file, network = learn(seed=seed)
        for view, label in zip(VIEWS[:4], LABELS, strict=False):
            said = answers(file, view)["diagnosis"]
            wax = network.head(network.encoder(torch.from_numpy(view))).softmax(dim=1)[0, 1].item()
            assert (next(iter(said)), said["wax"]) == (label, pytest.approx(wax, abs=1e-4))


def test_livingstone_learns_when_no_ear_can_be_spared_for_validation(tmp_path):
    record = {}
    fitted(small_cnn(epochs=2), tmp_path)(validation_rows=np.empty(0, int), record=record)
    assert (record["stopped_by"], record["epochs"]) == ("schedule", 2)


def test_asans_ensemble_gives_the_mean_of_its_networks_probabilities(tmp_path):
    recipe = AsanRecipe(AsanSettings(backbone="resnet18.a1_in1k", size=32, epochs=1))
    learn = fitted(recipe, tmp_path, findings={"tube": ["no", "yes", None, None] * 5})
    files, networks = zip(*(learn(seed=seed) for seed in (0, 1)), strict=True)
    files = [replace(f, card=f.card.model_copy(update={"results": {"epochs": 1, "stopped_by": ""}})) for f in files]
    said, view = answers(recipe.join(files), VIEWS[0]), torch.from_numpy(VIEWS[0])
    for at, share in enumerate((said["diagnosis"]["wax"], said["tube"]["yes"])):
        each = [network.heads[at](network.encoder(view)).softmax(dim=1)[0, 1].item() for network in networks]
        assert share == pytest.approx(np.mean(each), abs=1e-3)


@pytest.mark.parametrize("most_bytes", [10**6, 20_000, 3000])
def test_a_clip_keeps_within_its_share_of_the_cache(most_bytes):
    kept = packed(list(VIEWS[:, 0]), most_bytes)
    assert 0 < sum(one.nbytes for one in kept) <= most_bytes
    assert unpacked(kept[0]).shape == (32, 32, 3)
    assert np.array_equal([unpacked(one) for one in kept], VIEWS[:, 0]) == (most_bytes >= VIEWS.nbytes)

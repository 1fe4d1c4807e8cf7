from dataclasses import replace

import numpy as np
import pytest

from umbo.core.model.model import Model

LABELS = ["normal", "wax"] * 10
VIEWS = np.random.default_rng(0).integers(0, 60, (20, 1, 32, 32, 3), np.uint8)
VIEWS[1::2, :, 8:24, 8:24] += 150


def fitted(recipe, tmp_path, monkeypatch, **more):
    """A function that learns, and gives the model file with the network that it came from."""
    from tests.research.training.fits import fit_for

    fit, train, networks = fit_for(recipe, VIEWS, LABELS, tmp_path, **more), recipe.trained, []
    monkeypatch.setattr(recipe, "trained", lambda fit: networks.append(train(fit)) or networks[-1])
    return lambda seed=0, **changes: (
        recipe.learn(replace(fit, seed=seed, checkpoint=tmp_path / str(len(networks)), **changes)),
        networks[-1],
    )


def answers(file, view):
    model = Model(file)
    return model.answers([model.encode(view[0])["vector"]])


def small_cnn(**settings):
    from umbo.research.training.recipes.livingstone import Recipe, Settings

    return Recipe(Settings(size=32, per_class=32, batch_size=8, **settings))


def test_livingstone_learns_and_each_export_agrees_with_its_own_network(tmp_path, monkeypatch):
    import torch

    learn = fitted(small_cnn(epochs=6), tmp_path, monkeypatch)
    for seed in (0, 1):  # the second reuses the graph
        file, network = learn(seed=seed)
        for view, label in zip(VIEWS[:4], LABELS, strict=False):
            said = answers(file, view)["diagnosis"]
            wax = network.head(network.encoder(torch.from_numpy(view))).softmax(dim=1)[0, 1].item()
            assert (next(iter(said)), said["wax"]) == (label, pytest.approx(wax, abs=1e-4))


def test_learning_stops_when_validation_stalls_or_the_deadline_has_passed(tmp_path, monkeypatch):
    monkeypatch.setattr("umbo.research.training.networks.loops.Session.loss", lambda *_: 1.0)
    learn, stalled, late = fitted(small_cnn(patience=2), tmp_path, monkeypatch), {}, {}
    learn(record=stalled)
    assert (stalled["stopped_by"], stalled["epochs"], stalled["kept_epoch"]) == ("validation", 3, 1)
    learn(record=late, deadline=0)
    assert (late["stopped_by"], late["steps"]) == ("time", 1)


def test_livingstone_learns_when_no_ear_can_be_spared_for_validation(tmp_path, monkeypatch):
    record = {}
    fitted(small_cnn(epochs=2), tmp_path, monkeypatch)(validation=np.empty(0, int), record=record)
    assert (record["stopped_by"], record["epochs"]) == ("schedule", 2)


def test_asans_ensemble_gives_the_mean_of_its_networks_probabilities(tmp_path, monkeypatch):
    import torch

    from umbo.research.training.recipes.asan import Recipe, Settings

    recipe = Recipe(Settings(backbone="resnet18.a1_in1k", size=32, epochs=1))
    learn = fitted(recipe, tmp_path, monkeypatch, findings={"tube": ["no", "yes", None, None] * 5})
    files, networks = zip(*(learn(seed=seed) for seed in (0, 1)), strict=True)
    files = [replace(f, card=f.card.model_copy(update={"results": {"epochs": 1, "stopped_by": ""}})) for f in files]
    said, view = answers(recipe.join(files), VIEWS[0]), torch.from_numpy(VIEWS[0])
    for at, share in enumerate((said["diagnosis"]["wax"], said["tube"]["yes"])):
        each = [network.heads[at](network.encoder(view)).softmax(dim=1)[0, 1].item() for network in networks]
        assert share == pytest.approx(np.mean(each), abs=1e-3)


@pytest.mark.parametrize("most_bytes", [10**6, 20_000, 3000])
def test_a_clip_keeps_within_its_share_of_the_cache(most_bytes):
    from umbo.research.training.inputs.cache import packed, unpacked

    kept = packed(list(VIEWS[:, 0]), most_bytes)
    assert 0 < sum(one.nbytes for one in kept) <= most_bytes
    assert unpacked(kept[0]).shape == (32, 32, 3)
    assert np.array_equal([unpacked(one) for one in kept], VIEWS[:, 0]) == (most_bytes >= VIEWS.nbytes)


def test_a_schedule_in_steps_resumes_to_the_same_averaged_weights(tmp_path, monkeypatch):
    import torch

    from tests.research.training.fits import fit_for
    from umbo.research.training.networks.loops import train_steps
    from umbo.research.training.recipes.livingstone import LivingstoneNetwork

    monkeypatch.setattr("umbo.research.training.networks.loops._FIRST_SAVE_S", 0)
    monkeypatch.setattr("umbo.research.training.networks.loops._SAVE_EVERY_S", 0)
    recipe = small_cnn()
    fit = fit_for(recipe, VIEWS, LABELS, tmp_path)

    def weights(name, interrupted_at=None):
        def batches():
            for step in range(30):
                if step == interrupted_at:
                    raise KeyboardInterrupt
                yield {"views": torch.from_numpy(VIEWS[step % 9 :][:2, 0]), "diagnosis": torch.tensor([0, 1])}

        torch.manual_seed(0)
        network = LivingstoneNetwork(2, recipe.settings)
        train_steps(network, batches(), replace(fit, checkpoint=tmp_path / name), steps=30)
        return network.head.weight

    with pytest.raises(KeyboardInterrupt):
        weights("cut", 20)
    assert torch.equal(weights("cut"), weights("whole"))
    assert fit.record["resumed_at_step"] == 20

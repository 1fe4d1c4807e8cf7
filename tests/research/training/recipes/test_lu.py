import numpy as np
import pytest
import torch
from pydantic import ValidationError

from tests.research.training.fits import fit_for
from tests.research.training.video.clips import tinted_clips
from umbo.core.model.model import Model
from umbo.research.training.recipes.lu import ClipFrames, Recipe, Settings

CLIPS, LABELS = tinted_clips(), ["effusion", "normal"] * 6
SMALL = {"backbone": "resnet18.a1_in1k", "size": 64}


def test_it_learns_and_the_exported_model_gives_the_mean_of_its_frames_probabilities(tmp_path):
    recipe = Recipe(Settings(**SMALL, epochs=8, patience=3, batch_size=5, learning_rate=1e-3))
    fit = fit_for(recipe, CLIPS, LABELS, tmp_path)
    network = recipe.trained(fit)
    model = Model(recipe.exported(network, fit))
    assert fit.record["validation_accuracy"] == 1
    assert fit.record["stopped_by"] == "validation"
    for clip in (CLIPS[0], np.concatenate(CLIPS[:4])):
        each = torch.nn.functional.linear(network.encoder.vectors(clip), network.head.weight, network.head.bias)
        said = model.probabilities([model.encode(view)["vector"] for view in clip])
        assert [said["effusion"], said["normal"]] == pytest.approx(each.softmax(1).mean(0).tolist(), abs=1e-3)


@pytest.mark.parametrize("augment", [True, False])
def test_an_epoch_has_every_frame_and_only_training_is_augmented(tmp_path, augment):
    settings = Settings(**SMALL, augment=augment)
    fit = fit_for(Recipe(settings), CLIPS, LABELS, tmp_path)
    frames = ClipFrames(fit, settings)
    taught, checked = (np.concatenate([CLIPS[row] for row in rows]) for rows in (fit.taught, fit.validation))
    assert np.array_equal(frames.load(frames.of(fit.taught), np.random.default_rng(0))["views"], taught) != augment
    batches = [frames.load(number, None) for number in frames.of(fit.validation)[:, None]]
    assert np.array_equal(np.concatenate([batch["views"] for batch in batches if len(batch["views"])]), checked)


def test_the_ablations_are_switched_as_typed():
    assert Recipe(Settings()).card_fields()["sampler"] == "three_clusters"
    assert Recipe(Settings(select_frames="false")).card_fields()["sampler"] == "equal_width"
    assert Settings(without="flip, zoom_out").without == ("flip", "zoom_out")
    with pytest.raises(ValidationError, match='"blur" is not one of affine'):
        Settings(without="blur")

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from tests.research.training.jobs import job_for
from tests.research.training.video.clips import tinted_clips
from umbo.core.model.model import Model
from umbo.research.training.recipes.lu import ClipFrames, LuRecipe, LuSettings

CLIPS, LABELS = tinted_clips(), ["effusion", "normal"] * 6
SMALL = {"backbone": "resnet18.a1_in1k", "size": 64}


def test_it_learns_and_the_exported_model_gives_the_mean_of_its_frames_probabilities(tmp_path):
    recipe = LuRecipe(LuSettings(**SMALL, epochs=16, patience=6, batch_size=5, learning_rate=1e-3))
    job = job_for(recipe, CLIPS, LABELS, tmp_path)
    network = recipe.trained(job)
    model = Model(recipe.exported(network, job))
    assert job.record["validation_accuracy"] == 1
    assert job.record["stopped_by"] == "validation"
    for clip in (CLIPS[0], np.concatenate(CLIPS[:4])):
        each = torch.nn.functional.linear(network.encoder.vectors(clip), network.head.weight, network.head.bias)
        said = model.probabilities([model.encode(view)["vector"] for view in clip])
        assert [said["effusion"], said["normal"]] == pytest.approx(each.softmax(1).mean(0).tolist(), abs=1e-3)


@pytest.mark.parametrize("augment", [True, False])
def test_an_epoch_has_every_frame_and_only_training_is_augmented(tmp_path, augment):
    settings = LuSettings(**SMALL, augment=augment)
    job = job_for(LuRecipe(settings), CLIPS, LABELS, tmp_path)
    frames = ClipFrames(job, settings)
    train_rows, checked = (
        np.concatenate([CLIPS[row] for row in rows]) for rows in (job.train_rows, job.validation_rows)
    )
    assert (
        np.array_equal(frames.load(frames.of(job.train_rows), np.random.default_rng(0))["views"], train_rows) != augment
    )
    batches = [frames.load(number, None) for number in frames.of(job.validation_rows)[:, None]]
    assert np.array_equal(np.concatenate([batch["views"] for batch in batches if len(batch["views"])]), checked)


def test_the_ablations_are_switched_as_typed():
    assert LuRecipe(LuSettings()).card_fields()["sampler"] == "three_clusters"
    assert LuRecipe(LuSettings(select_frames="false")).card_fields()["sampler"] == "equal_width"
    assert LuSettings(without="flip, zoom_out").without == ("flip", "zoom_out")
    with pytest.raises(ValidationError, match='"blur" is not one of affine'):
        LuSettings(without="blur")

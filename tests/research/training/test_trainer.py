import math
import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from umbo.errors import UmboError
from umbo.research.training import trainer
from umbo.research.training.recipe import Dataset, TrainingJob
from umbo.research.training.trainer import Epochs, Learner, train_epochs, train_steps

INPUTS = torch.tensor(np.random.default_rng(0).normal(size=(16, 4)), dtype=torch.float32)


class Regression(Learner):
    """Its validation losses are given by step, so that the test knows the best epoch."""

    half_on_cpu = False

    def __init__(self, on_step=lambda learner: None, validation_loss=lambda step: abs(step - 6.0)):
        torch.manual_seed(0)
        super().__init__()
        self.layers = nn.Sequential(nn.Dropout(0.2), nn.Linear(4, 1))
        self.on_step, self.validation_loss = on_step, validation_loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.1)

    def forward(self, batch):
        if not self.training:
            return torch.tensor(self.validation_loss(self.global_step))
        self.on_step(self)
        return (self.layers(batch["inputs"]) - 1).square().mean()

    @property
    def weight(self):
        return self.layers[1].weight.detach().cpu().clone()


@pytest.fixture
def job(tmp_path):
    rows = np.arange(16)
    return TrainingJob("test", Dataset([], [], tmp_path), None, rows[:12], rows[12:], {}, 0, math.inf, tmp_path / "a")


def in_epochs(learner, job):
    """Three steps an epoch."""

    def load(rows, rng):
        return {"inputs": INPUTS[rows] + (rng.normal() if rng else 0)}

    train_epochs(learner, load, job, Epochs(10, 4, stop_after=3, halve_after=2))
    return learner.weight


def in_steps(learner, job):
    train_steps(learner, ({"inputs": INPUTS[step % 9 :]} for step in range(99)), job, steps=30)
    return learner.weight


def test_a_stalled_validation_loss_halves_the_rate_then_stops_and_the_best_weights_are_kept(job):
    before_each_step = []
    kept = in_epochs(Regression(lambda one: before_each_step.append((one.weight, rate_of(one)))), job)
    weights, rates = zip(*before_each_step, strict=True)
    assert job.record == {"steps": 15, "stopped_by": "validation", "epochs": 5, "kept_epoch": 2, "validation_loss": 0}
    assert rates == (0.1,) * 12 + (0.05,) * 3
    assert torch.equal(kept, weights[6])


def rate_of(learner):
    return learner.trainer.optimizers[0].param_groups[0]["lr"]


def test_a_schedule_in_steps_leaves_the_mean_of_every_eighth_of_the_later_weights_and_the_last(job, monkeypatch):
    after_each_step = []
    monkeypatch.setattr(Regression, "on_train_batch_end", lambda one, *_: after_each_step.append(one.weight))
    mean = in_steps(Regression(), job)
    assert torch.allclose(mean, torch.stack([after_each_step[step - 1] for step in (16, 24, 30)]).mean(dim=0))


@pytest.mark.parametrize("train", [in_epochs, in_steps])
def test_a_deadline_that_has_passed_allows_one_step(job, train):
    train(Regression(validation_loss=pytest.fail), replace(job, deadline=0))
    assert (job.record["stopped_by"], job.record["steps"]) == ("time", 1)


@pytest.mark.parametrize(("train", "steps"), [(in_epochs, range(1, 15)), (in_steps, (1, 16, 20, 29))])
def test_training_resumes_from_any_step_to_the_same_weights(job, train, steps, monkeypatch):
    whole = train(Regression(), job)
    monkeypatch.setattr(trainer, "_SAVE_EVERY_S", 0)
    for step in steps:

        def interrupt(learner, step=step):
            if learner.global_step == step:
                raise KeyboardInterrupt

        own = replace(job, record={}, checkpoint=job.checkpoint.with_name(str(step)))
        with pytest.raises(KeyboardInterrupt):
            train(Regression(interrupt), own)
        assert torch.equal(train(Regression(), own), whole), step
        assert own.record == job.record | {"resumed_at_step": step}
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.skipif(os.name == "nt", reason="Windows ends the process at once")
def test_a_run_that_is_told_to_end_does_not_pass_for_a_success(job):
    with pytest.raises(KeyboardInterrupt):
        in_steps(Regression(lambda _: signal.raise_signal(signal.SIGTERM)), job)


def test_a_loss_that_is_no_number_is_named(job):
    with pytest.raises(UmboError, match="diverged"):
        in_steps(Regression(lambda one: one.layers[1].bias.data.fill_(math.nan)), job)

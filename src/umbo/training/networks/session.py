"""A network on its device, with its optimiser, a clock and a checkpoint: what both schedules are built on."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from lightning.fabric import Fabric
from lightning.fabric.utilities.warnings import PossibleUserWarning
from torch import Tensor, nn

from umbo.errors import UmboError
from umbo.files import written_whole
from umbo.training.networks.hardware import device, inference_type
from umbo.training.recipe import Fit

Batch = dict[str, Tensor]

_FIRST_SAVE_S = 2.0
_SAVE_EVERY_S = 30.0


class Learner(nn.Module):
    """A network with its losses. `forward` takes a batch and returns its mean loss."""

    half_on_cpu = True
    """Whether bfloat16 is quicker for this network on a processor that has it."""

    def optimiser(self) -> torch.optim.Optimizer:
        raise NotImplementedError


class Session:
    def __init__(self, learner: Learner, fit: Fit) -> None:
        for name in ("lightning.fabric", "lightning.pytorch"):
            logging.getLogger(name).setLevel(logging.WARNING)
        on = device().type
        half = inference_type(on) == torch.bfloat16 and (on != "cpu" or learner.half_on_cpu)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            self._fabric = Fabric(accelerator=on, devices=1, precision="bf16-mixed" if half else "32-true")
        self.learner, self._fit = learner, fit
        self._model = self._fabric.setup_module(learner.train())
        self._optimiser = learner.optimiser()
        self._peaks = [group["lr"] for group in self._optimiser.param_groups]
        self.step = 0
        self.notes: dict[str, Any] = {}
        """The schedule's own state, which is saved with the weights."""
        if fit.checkpoint.exists():
            saved = torch.load(fit.checkpoint, self._fabric.device, weights_only=True)
            learner.load_state_dict(saved["weights"])
            self._optimiser.load_state_dict(saved["optimiser"])
            self.step, self.notes = saved["step"], saved["notes"]
            fit.record["resumed_at_step"] = self.step
        self._started, self._first_step = time.monotonic(), self.step
        self._share_before: float = self.notes.get("share", 0.0)
        self._next_save = self._started + _FIRST_SAVE_S

    @property
    def step_s(self) -> float:
        return (time.monotonic() - self._started) / max(1, self.step - self._first_step)

    def has_time(self, steps: float = 1) -> bool:
        """The first step is always taken."""
        return self.step == 0 or time.monotonic() + steps * self.step_s < self._fit.deadline

    def share_done(self, steps: int) -> float:
        """When the clock runs ahead of the steps, a schedule follows the clock and still completes."""
        before = self._share_before
        by_clock = (time.monotonic() - self._started) / max(self._fit.deadline - self._started, 1e-3)
        self.notes["share"] = min(1.0, max(self.step / steps, before + (1 - before) * by_clock))
        return self.notes["share"]

    def learn(self, batch: Batch, pace: float) -> None:
        """One step, at that share of the optimiser's learning rates. Its dropout depends on its number alone."""
        torch.manual_seed(int(np.random.SeedSequence([self._fit.seed, self.step]).generate_state(1)[0]))
        for group, peak in zip(self._optimiser.param_groups, self._peaks, strict=True):
            group["lr"] = peak * pace
        loss = self._model(self._fabric.to_device(batch))
        if not loss.isfinite():
            raise UmboError("Training diverged: the loss is no longer a number. Lower the learning rate with --set.")
        self._fabric.backward(loss)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.step += 1

    def loss(self, batch: Batch) -> float:
        self.learner.eval()
        with torch.no_grad():
            loss = float(self._model(self._fabric.to_device(batch)))
        self.learner.train()
        return loss

    def weights(self) -> dict[str, Tensor]:
        return {name: value.detach().clone() for name, value in self.learner.state_dict().items()}

    def save_if_due(self) -> None:
        if time.monotonic() < self._next_save:
            return
        state = {"weights": self.learner.state_dict(), "optimiser": self._optimiser.state_dict()}
        with written_whole(self._fit.checkpoint) as stream:
            torch.save({**state, "step": self.step, "notes": self.notes}, stream)
        self._next_save = time.monotonic() + _SAVE_EVERY_S

    def finish(self, weights: dict[str, Tensor] | None) -> None:
        """Leave the learner on the processor, ready to export."""
        if weights:
            self.learner.load_state_dict(weights)
        self.learner.cpu().eval()
        self._fit.record["steps"] = self.step


@contextmanager
def counting(fit: Fit, steps: int) -> Iterator[Callable[[float], None]]:
    """Progress by the share done, so that the time left is right under `--minutes` too."""
    with fit.data.progress(fit.name, steps) as advance:
        shown = 0

        def reach(share: float) -> None:
            nonlocal shown
            advance(round(share * steps) - shown)
            shown = round(share * steps)

        yield reach

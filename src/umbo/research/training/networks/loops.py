"""The training loops. They stop at the fit's deadline, and go on from its checkpoint after a kill."""

import logging
import math
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import torch
from lightning.fabric import Fabric
from lightning.fabric.utilities.warnings import PossibleUserWarning
from numpy.random import Generator
from torch import Tensor, nn

from umbo.arrays import Integers
from umbo.errors import UmboError
from umbo.io.files import written_whole
from umbo.parallel import in_order
from umbo.research.training.networks.hardware import device, inference_type
from umbo.research.training.recipe import Fit

_WARM_UP = 0.06


@dataclass(frozen=True, slots=True)
class Epochs:
    """Passes over the data. With validation rows, the weights of the lowest validation loss are kept."""

    count: int
    batch_size: int
    stop_after: int | None = None
    """Epochs without a lower validation loss."""
    slow_after: int | None = None
    """Epochs without a lower validation loss, after which the learning rate is multiplied by `slow_by`."""
    slow_by: float = 0.5
    cosine: bool = False


def warm_cosine(share_done: float) -> float:
    """The share of the peak learning rate: a short rise, then a fall to a tenth."""
    return min(1.0, share_done / _WARM_UP + 0.02) * (0.55 + 0.45 * math.cos(math.pi * share_done))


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


Load: TypeAlias = Callable[[Integers, Generator | None], Batch]
"""Rows as a batch, augmented only when a generator is given. Several threads call it at once."""

_AVERAGE_FROM = 0.4
_AVERAGE_EVERY = 8
_VALIDATION_COST = 0.4  # of a training step


def train_steps(learner: Learner, batches: Iterable[Batch], fit: Fit, *, steps: int) -> int:
    """Train in place, leaving the mean of the later weights, and return the steps taken.

    `batches` must be the same each time that it is made.
    """
    session = Session(learner, fit)
    notes = session.notes
    with counting(fit, steps) as reach:
        for batch in islice(batches, session.step, steps):
            session.learn(batch, warm_cosine(notes.get("share", 0.0)))
            reach(share := session.share_done(steps))
            is_last = session.step == steps or not session.has_time()
            if is_last or (share > _AVERAGE_FROM and session.step % _AVERAGE_EVERY == 0):
                notes["averaged"] = notes.get("averaged", 0) + 1
                mean = notes.setdefault("mean", {})
                for name, value in session.weights().items():
                    is_number = name in mean and value.is_floating_point()
                    mean[name] = mean[name].lerp(value, 1 / notes["averaged"]) if is_number else value
            session.save_if_due()
            if is_last:
                break
    fit.record["stopped_by"] = "schedule" if session.step == steps else "time"
    session.finish(notes.get("mean"))
    return session.step


def train_epochs(learner: Learner, load: Load, fit: Fit, schedule: Epochs, rows: Integers | None = None) -> None:
    """Train in place. An epoch is `fit.taught`, or `rows`, in which a row may repeat."""
    rows = fit.taught if rows is None else rows
    session = Session(learner, fit)
    notes = session.notes
    notes.update({"best_loss": math.inf, "stale": 0, "pace": 1.0} | notes)
    an_epoch = max(1, len(rows) // schedule.batch_size)  # the rest is shared out: batch normalisation needs two
    steps = an_epoch * schedule.count
    checks = np.array_split(fit.validation, max(1, math.ceil(len(fit.validation) / schedule.batch_size)))

    def batch_rows() -> Iterator[tuple[Integers, Generator]]:
        for epoch in range(session.step // an_epoch, schedule.count):
            parts = np.array_split(np.random.default_rng([fit.seed, epoch]).permutation(rows), an_epoch)
            for at, part in enumerate(parts):
                if epoch * an_epoch + at >= session.step:
                    yield part, np.random.default_rng([fit.seed, epoch, at + 1])

    def validate() -> None:
        losses = [session.loss(batch) for batch in in_order(lambda part: load(part, None), checks)]
        loss = float(np.average(losses, weights=[len(part) for part in checks]))
        notes["stale"] += 1
        if loss < notes["best_loss"]:
            notes.update(best_loss=loss, best=session.weights(), best_step=session.step, stale=0)
        elif schedule.slow_after and notes["stale"] % schedule.slow_after == 0:
            notes["pace"] *= schedule.slow_by

    stopped_by = "schedule"
    with counting(fit, steps) as reach:
        for batch in in_order(lambda job: load(*job), batch_rows()):
            if schedule.stop_after and notes["stale"] >= schedule.stop_after:
                stopped_by = "validation"
                break
            # Validation is worth its time only where there are two sets of weights to choose between.
            if not session.has_time(1 + _VALIDATION_COST * len(checks) * ("best" in notes)):
                stopped_by = "time"
                if "best" in notes and session.step % an_epoch:
                    validate()
                break
            session.learn(batch, notes["pace"] * (warm_cosine(notes.get("share", 0.0)) if schedule.cosine else 1))
            reach(session.share_done(steps))
            has_time = "best" in notes or session.has_time(_VALIDATION_COST * len(checks))
            if len(fit.validation) and session.step % an_epoch == 0 and has_time:
                validate()
            session.save_if_due()
    fit.record.update(epochs=round(session.step / an_epoch, 2), stopped_by=stopped_by)
    if "best" in notes:
        fit.record.update(kept_epoch=round(notes["best_step"] / an_epoch, 2), validation_loss=notes["best_loss"])
    session.finish(notes.get("best"))

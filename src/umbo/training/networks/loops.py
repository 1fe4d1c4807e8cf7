"""The two training loops. Both stop at the fit's deadline, and go on from its checkpoint after a kill."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from umbo.arrays import Integers
from umbo.parallel import in_order
from umbo.training.networks.schedules import Epochs, warm_cosine
from umbo.training.networks.session import Batch, Learner, Session, counting
from umbo.training.recipe import Fit

__all__ = ["Batch", "Epochs", "Learner", "Load", "train_epochs", "train_steps"]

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

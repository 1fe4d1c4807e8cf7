"""Learn one fold's model and read what it left out, or take both from the run that was killed."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter

from umbo.core.imaging.fingerprint import TRAINING_HASHES, hash_array
from umbo.core.model.card import Card
from umbo.core.model.file import ModelFile
from umbo.progress import counted
from umbo.research.training.budget import Budget
from umbo.research.training.inputs.audit import Checked
from umbo.research.training.inputs.collect import targets_of
from umbo.research.training.inputs.folds import Fold
from umbo.research.training.recipe import Data, Fit, Recipe
from umbo.research.training.scoring import FoldPredictions, HeldOutPrediction, predictions_of
from umbo.research.training.workspace import key_of, remembered

_PREDICTIONS = TypeAdapter(list[HeldOutPrediction])


@dataclass(frozen=True)
class Fitter:
    recipe: Recipe[Any]
    data: Data
    card: Card
    files: Sequence[Checked]
    budget: Budget

    def path_of(self, fold: Fold) -> Path:
        return self.data.work / f"{key_of(fold.name, fold.left_out.tolist(), fold.validation.tolist())}.umbo"

    def left_out(self, fold: Fold) -> list[Checked]:
        return [self.files[row] for row in fold.left_out]

    def learned(self, fold: Fold, fits_left: int) -> ModelFile:
        path = self.path_of(fold)
        if path.exists():
            return ModelFile.open(path)
        began, deadline = time.monotonic(), self.budget.deadline(fits_left, views_in(self.left_out(fold)))
        task = f"Learning without {fold.name}" if len(fold.left_out) else "Learning from everything"
        fit = self._fit(fold, task + self.budget.forecast(fits_left), deadline)
        torch.manual_seed(fit.seed)
        model = self.recipe.learn(fit)
        record = {"taught": len(fit.taught), "validation": len(fit.validation), **fit.record}
        card = model.card.model_copy(update={"results": {**model.card.results, **record}})
        model = with_hashes(replace(model, card=card), [self.files[row] for row in (*fit.taught, *fit.validation)])
        model.save(path)
        fit.delete_checkpoints()
        self.budget.note_fit(began, deadline)
        return model

    def predictions(self, name: str, model: ModelFile, files: Sequence[Checked]) -> FoldPredictions:
        entries = [file.entry for file in files]

        def read() -> str:
            began = time.monotonic()
            held_out = list(counted(predictions_of(model, files), self.data.progress, f"Reading {name}", len(files)))
            self.budget.note_reading(began, views_in(files))
            return _PREDICTIONS.dump_json(held_out).decode()

        kept = self.data.work / f"{key_of(model.identity, [entry.file.name for entry in entries])}.json"
        return FoldPredictions(model.card, files, _PREDICTIONS.validate_json(remembered(kept, read)))

    def _fit(self, fold: Fold, name: str, deadline: float) -> Fit:
        examples, card = self.data.examples, self.card
        taught = fold.taught(len(examples))
        if not self.recipe.is_ensemble:  # its members must vote on the same classes
            classes = tuple(sorted({label for row in taught if (label := examples[row].label)}))
            outputs = (card.outputs[0].model_copy(update={"classes": classes}), *card.outputs[1:])
            card = card.model_copy(update={"outputs": outputs})
        validation = np.array([row for row in fold.validation if examples[row].label in (None, *card.classes)], int)
        targets, checkpoint = targets_of(card.outputs, examples), self.path_of(fold).with_suffix(".checkpoint")
        return Fit(name, self.data, card, taught, validation, targets, self.data.seed, deadline, checkpoint)


def views_in(files: Sequence[Checked]) -> int:
    return sum(len(file.entry.facts.hashes) for file in files)


def with_hashes(model: ModelFile, seen: Sequence[Checked]) -> ModelFile:
    hashes = hash_array(bytes.fromhex(one) for file in seen for one in file.entry.facts.hashes)
    return replace(model, arrays={**model.arrays, TRAINING_HASHES: hashes})

"""A fit made from arrays, for testing a recipe without files."""

import math
from pathlib import Path

import numpy as np
import torch

from umbo.research.training.inputs.collect import targets_of
from umbo.research.training.inputs.folds import EVERYTHING, with_validation
from umbo.research.training.plan import Plan
from umbo.research.training.recipe import Data, Example, Fit
from umbo.research.training.run import card_for


def fit_for(recipe, views, labels, work, findings=None):
    """`views` has frames x size x size x 3 for each example; `findings` maps a name to an answer or None for each."""
    examples = [
        Example(
            Path(), label, "", str(at), findings={name: one[at] for name, one in (findings or {}).items() if one[at]}
        )
        for at, label in enumerate(labels)
    ]
    card = card_for(Plan(data=(), out=work, recipe=type(recipe).__module__.rpartition(".")[2]), recipe, examples)
    fold = with_validation(EVERYTHING, examples, recipe.validation_share, 0)
    data = Data(examples, [np.asarray(one) for one in views], work)
    recipe.prepare(data, card, math.inf)
    torch.manual_seed(0)
    targets = targets_of(card.outputs, examples)
    return Fit("test", data, card, fold.taught(len(labels)), fold.validation, targets, 0, math.inf, work / "checkpoint")

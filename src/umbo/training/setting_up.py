"""From a plan to its recipe, its first card and its folds."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import PurePath
from typing import Any

import torch
from pydantic import ValidationError

from umbo import __version__
from umbo.errors import UsageError
from umbo.model.card import Card
from umbo.training.examples import Example
from umbo.training.inputs.folds import Fold, folds_of, validated_by_the_next, with_validation
from umbo.training.inputs.labels import outputs_of
from umbo.training.plan import Plan
from umbo.training.recipe import Recipe


def recipe_for(plan: Plan) -> Recipe[Any]:
    module = import_module(f"umbo.training.recipes.{plan.recipe}")
    try:
        return module.Recipe(module.Settings.model_validate(dict(plan.settings)))
    except ValidationError as error:
        first, known = error.errors()[0], ", ".join(module.Settings.model_fields)
        where = " ".join(["--set", *map(str, first["loc"][:1])])
        raise UsageError(f"{where}: {first['msg']}. The recipe's settings are {known}.") from None


def card_for(plan: Plan, recipe: Recipe[Any], examples: Sequence[Example]) -> Card:
    """A setting that is a path is left out: a model file must not tell of the machine that made it."""
    fields, scheme = recipe.card_fields(), plan.scheme or recipe.scheme
    paths = {name for name, value in recipe.settings if isinstance(value, PurePath)}
    options = recipe.settings.model_dump(mode="json", exclude=paths) | fields.pop("options", {})
    return Card(
        recipe=plan.recipe,
        options=options | {"seed": plan.seed, "minutes": plan.minutes, "split": str(scheme)},
        made_with=f"umbo {__version__}, torch {torch.__version__}",
        outputs=outputs_of(examples),
        **fields,
    )


def folds_for(plan: Plan, recipe: Recipe[Any], examples: Sequence[Example]) -> list[Fold]:
    scheme = plan.scheme or recipe.scheme
    folds = folds_of(examples, scheme, plan.seed)
    if recipe.is_ensemble and scheme.kind == "folds" and scheme.count > 2:
        return validated_by_the_next(folds)
    return [with_validation(fold, examples, recipe.validation_share, plan.seed) for fold in folds]

"""Shaikh et al.'s intervals from repeated splits."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from umbo.arrays import Integers
from umbo.model.calibration import Trial
from umbo.model.card import DIAGNOSIS
from umbo.stats.intervals import mean_of
from umbo.training.recipe import Fit
from umbo.training.scoring.figures import figures_of, spread_of
from umbo.training.video.tree import Tree
from umbo.training.workspace import remember

_SUFFIX = ".scores"


def scores_of_split(logits: Mapping[str, Tensor], tree: Tree | None, fit: Fit, rows: Integers) -> dict[str, Any]:
    """The network's and the tree's figures on the rows that `fit` left out."""
    labels = [fit.card.classes[at] for at in fit.targets[DIAGNOSIS][rows]]
    methods = {"network": logits[DIAGNOSIS]} | ({"tree": tree(logits)} if tree else {})
    return {name: figures_of(Trial(fit.card.classes, said.numpy(), labels), 1) for name, said in methods.items()}


def keep_split(scores: Any, checkpoint: Path) -> None:
    """Beside the fit's checkpoint, since a resumed run does not learn a finished split again."""
    remember(checkpoint.with_suffix(_SUFFIX), json.dumps(scores))


def kept_splits(folder: Path) -> dict[str, Any] | None:
    """The network's and the tree's figures over all splits."""
    splits = [json.loads(file.read_bytes()) for file in sorted(folder.glob(f"*{_SUFFIX}"))]
    methods = {method: over_splits([split.get(method, {}) for split in splits]) for method in ("network", "tree")}
    return {"count": len(splits), **methods} if splits else None


def over_splits(splits: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each figure's spread, and the 95% interval of its mean, which is too narrow as the splits share most ears."""
    spread = spread_of(splits)
    for name, summary in spread.items():
        values = [split[name] for split in splits if name in split]
        if len(values) > 1:
            mean = mean_of(values, 0, 1)
            summary["interval_of_mean"] = [round(mean.low, 3), round(mean.high, 3)]
    return spread

"""The figures that a card keeps of each fold, and their spread over the folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from umbo.model.calibration import Trial
from umbo.vocabulary import NO, NO_AOM, Condition, agrees

_HEALTHY = (Condition.NORMAL, NO, NO_AOM, "none")


def figures_of(trial: Trial, temperature: float) -> dict[str, Any]:
    """Over the files that were good enough to read. With two classes, also the rates of the diseased one."""
    labels, probabilities = np.array(trial.labels), trial.probabilities(temperature)
    if not len(labels):
        return {"photos": 0}
    said = np.array(trial.classes)[probabilities.argmax(axis=1)]
    shares = {"top_1": np.mean(list(map(agrees, said.tolist(), trial.labels)))}
    if Condition.NORMAL in trial.classes and len(set(is_normal := labels == Condition.NORMAL)) == 2:
        shares["auc_normal"] = roc_auc_score(is_normal, probabilities[:, trial.classes.index(Condition.NORMAL)])
    diseased = [name for name in trial.classes if name not in _HEALTHY]
    if len(trial.classes) == 2 and len(diseased) == 1:
        has, called = labels == diseased[0], said == diseased[0]
        hits = {"sensitivity": called[has], "specificity": ~called[~has], "ppv": has[called], "npv": ~has[~called]}
        shares |= {name: among.mean() for name, among in hits.items() if len(among)}
        if has.any() and not has.all():
            shares["auc"] = roc_auc_score(has, probabilities[:, trial.classes.index(diseased[0])])
    return {"photos": len(labels)} | {name: round(float(share), 3) for name, share in shares.items()}


def spread_of(folds: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each figure's mean, and its 2.5th and 97.5th percentile over the folds that have it."""
    spread = {}
    for name in dict.fromkeys(name for fold in folds for name in fold if name != "photos"):
        values = [fold[name] for fold in folds if name in fold]
        low, high = np.percentile(values, (2.5, 97.5)).round(3).tolist()
        spread[name] = {"mean": round(float(np.mean(values)), 3), "low": low, "high": high, "splits": len(values)}
    return spread

"""The shortcut control: what the classifier still scores when the drum is hidden."""

from dataclasses import dataclass

import numpy as np

from umbo.evaluation.performance import areas_of, macro_area
from umbo.evaluation.scored import Scored
from umbo.evaluation.trial import Answer
from umbo.model.model import Model
from umbo.model.scout import Scout
from umbo.reading.gathering import Gathering
from umbo.stats.bootstrap import Bootstrap
from umbo.stats.classification import balanced_accuracy
from umbo.stats.intervals import Estimate, percentile
from umbo.view.crop import disc

BLANKED_DIAMETER = 0.8
"""As a share of the view's."""


@dataclass(frozen=True, slots=True)
class Score:
    accuracy: Estimate | None
    balanced_accuracy: Estimate | None
    macro_auroc: Estimate | None
    auroc: dict[str, Estimate | None]


@dataclass(frozen=True, slots=True)
class Control:
    whole: Score
    blanked: Score
    chance_accuracy: float
    """From always answering the commonest class."""
    chance_balanced_accuracy: float
    above_chance: bool
    """Whether the blanked view's macro AUC has its whole interval above 0.5."""


def whole_and_blanked(gathering: Gathering, model: Model, scout: Scout) -> tuple[Answer, Answer]:
    """The classifier alone on the best frame. The ear and quality checks would just refuse a blanked view."""
    view = gathering.best.cut(model.card.intake).pixels
    seen = [look.sighting for look in gathering.looks if look.glance is gathering.best]
    whole = model.vector(view, seen[0].encoding if seen and model is scout.model else None)
    blanked = model.vector(view * ~disc(len(view), BLANKED_DIAMETER)[..., None])
    first, second = (Answer.likeliest(model.probabilities([vector])) for vector in (whole, blanked))
    return first, second


def control_of(whole: Scored, blanked: Scored, bootstrap: Bootstrap) -> Control:
    counts, hidden = np.unique(whole.truth, return_counts=True)[1], _score(blanked, bootstrap)
    return Control(
        whole=_score(whole, bootstrap),
        blanked=hidden,
        chance_accuracy=float(counts.max() / counts.sum()),
        chance_balanced_accuracy=1 / len(counts),
        above_chance=hidden.macro_auroc is not None and hidden.macro_auroc.low > 0.5,
    )


def _score(scored: Scored, bootstrap: Bootstrap) -> Score:
    areas = areas_of(scored, bootstrap)
    return Score(
        bootstrap.share(scored.right),
        percentile(balanced_accuracy(scored.truth, scored.right, bootstrap)),
        macro_area(areas),
        {name: percentile(samples) for name, samples in areas.items()},
    )

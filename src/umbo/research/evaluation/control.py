"""The shortcut control: what the classifier still scores when the drum is hidden."""

from dataclasses import dataclass

import numpy as np

from umbo.core.imaging.crop import disc
from umbo.core.model.detector import Detector
from umbo.core.model.model import Model
from umbo.core.pipeline.segments import Selection
from umbo.research.evaluation.cases import Predicted, Scored
from umbo.research.evaluation.performance import areas_of, macro_area
from umbo.research.stats.classification import balanced_accuracy
from umbo.research.stats.intervals import Bootstrap, Estimate, percentile

BLANKED_DIAMETER = 0.8
"""As a share of the view's."""


@dataclass(frozen=True, slots=True)
class ControlScore:
    accuracy: Estimate | None
    balanced_accuracy: Estimate | None
    macro_auroc: Estimate | None
    auroc: dict[str, Estimate | None]


@dataclass(frozen=True, slots=True)
class Control:
    whole: ControlScore
    blanked: ControlScore
    chance_accuracy: float
    """From always answering the commonest class."""
    chance_balanced_accuracy: float
    above_chance: bool
    """Whether the blanked view's macro AUC has its whole interval above 0.5."""


def whole_and_blanked(selection: Selection, model: Model, detector: Detector) -> tuple[Predicted, Predicted]:
    """The classifier alone on the best frame. The ear and quality checks would just refuse a blanked view."""
    view = selection.best.cut(model.card.spec).pixels
    seen = [keyframe.detection for keyframe in selection.keyframes if keyframe.scored is selection.best]
    whole = model.vector(view, seen[0].encoding if seen and model is detector.model else None)
    blanked = model.vector(view * ~disc(len(view), BLANKED_DIAMETER)[..., None])
    first, second = (Predicted.likeliest(model.probabilities([vector])) for vector in (whole, blanked))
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


def _score(scored: Scored, bootstrap: Bootstrap) -> ControlScore:
    areas = areas_of(scored, bootstrap)
    return ControlScore(
        bootstrap.share(scored.right),
        percentile(balanced_accuracy(scored.truth, scored.right, bootstrap)),
        macro_area(areas),
        {name: percentile(samples) for name, samples in areas.items()},
    )

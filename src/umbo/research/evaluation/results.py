"""Everything that an evaluation finds."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass

import numpy as np

from umbo import __version__
from umbo.core.pipeline.decision import Status
from umbo.research.datasets.cases import headers_of
from umbo.research.evaluation.cases import Evaluation, LeftOut, Scored, score_diagnosis
from umbo.research.evaluation.comparison import Comparison, OneEar, Symmetry, compare, one_ear_of, symmetry_of
from umbo.research.evaluation.control import Control, control_of
from umbo.research.evaluation.fusion import FusionResults, fusion_of
from umbo.research.evaluation.overlap import Overlap, overlap_of
from umbo.research.evaluation.performance import (
    Features,
    Performance,
    Subgroup,
    areas_of,
    features_of,
    macro_area,
    performance_of,
    subgroups_of,
)
from umbo.research.evaluation.trust import (
    Answered,
    Calibration,
    CalledNormal,
    Mistake,
    answered_of,
    calibration_of,
    called_normal_of,
    worst_mistakes,
)
from umbo.research.stats.intervals import DRAWS, Bootstrap, Estimate
from umbo.vocabulary import agrees


@dataclass(frozen=True, slots=True)
class Method:
    version: str
    groups: int
    largest_group: int
    clustered: bool
    draws: int
    seed: int


@dataclass(frozen=True, slots=True)
class Results:
    """A part that the data cannot give is None."""

    data: str
    model: str
    trained_on: tuple[str, ...] | None
    diagnosis: Performance
    macro_auroc_without_refusals: Estimate | None
    symmetry: Symmetry
    left_out: LeftOut
    unused_columns: list[str]
    unreadable: list[tuple[str, str | None]]
    unknown_classes: dict[str, list[str]]
    """The cases of each class that the model lacks."""
    answered: Answered
    called_normal: CalledNormal | None
    calibration: Calibration | None
    one_ear_per_patient: OneEar | None
    findings: Features | None
    subgroups: dict[str, dict[str, Subgroup]]
    comparison: Comparison | None
    fusion: FusionResults | None
    shortcut_control: Control | None
    overlap: Overlap | None
    worst_mistakes: list[Mistake]
    method: Method

    def to_json(self, indent: int | None = None) -> str:
        """With the diagnosis's figures at the top level."""
        values, tests = asdict(self), self.symmetry
        p_values = {
            "bowker_p": tests.bowker and tests.bowker.p,
            "stuart_maxwell_p": tests.stuart_maxwell and tests.stuart_maxwell.p,
        }
        return json.dumps(values.pop("diagnosis") | p_values | values, indent=indent, allow_nan=False)


def results_of(trial: Evaluation, *, draws: int = DRAWS, seed: int = 0) -> Results:
    bootstrap = Bootstrap(np.array(trial.groups), draws=draws, seed=seed)
    scored, answers, other = score_diagnosis(trial), trial.first.diagnosis, trial.second
    control = [score_diagnosis(trial, one) for one in trial.control or ()]
    largest = int(np.bincount(bootstrap.groups).max())
    return Results(
        data=trial.data,
        model=trial.first.model,
        trained_on=trial.trained_on,
        diagnosis=performance_of(scored, bootstrap),
        macro_auroc_without_refusals=_area_without_refusals(scored, bootstrap),
        symmetry=symmetry_of(scored),
        left_out=trial.left_out,
        unused_columns=headers_of([*trial.first.unused, *(other.unused if other else ())]),
        unreadable=[
            (subject.name, answer.reason)
            for subject, answer in zip(trial.subjects, answers.each, strict=True)
            if answer.status is Status.ERROR
        ],
        unknown_classes=_unknown_classes(trial, scored),
        answered=answered_of(answers, scored, bootstrap),
        called_normal=called_normal_of(scored, bootstrap),
        calibration=calibration_of(scored, bootstrap),
        one_ear_per_patient=one_ear_of(scored.right, bootstrap),
        findings=features_of(trial, bootstrap),
        subgroups=subgroups_of(trial.subjects, scored, bootstrap),
        comparison=compare(scored, score_diagnosis(trial, other.diagnosis), other.model, bootstrap) if other else None,
        fusion=fusion_of(trial, bootstrap),
        shortcut_control=control_of(control[0], control[1], bootstrap) if control else None,
        overlap=overlap_of(trial.subjects, scored, bootstrap),
        worst_mistakes=worst_mistakes(trial, scored),
        method=Method(__version__, bootstrap.group_count, largest, bootstrap.is_clustered, draws, seed),
    )


def _area_without_refusals(scored: Scored, bootstrap: Bootstrap) -> Estimate | None:
    kept = scored.has_probabilities
    return macro_area(areas_of(scored.among(kept), bootstrap.among(kept))) if kept.any() and not kept.all() else None


def _unknown_classes(trial: Evaluation, scored: Scored) -> dict[str, list[str]]:
    cases = defaultdict(list)
    if known := trial.first.diagnosis.classes:
        for at in np.flatnonzero((scored.truth >= len(known)) & ~np.isin(scored.truth, scored.predicted)).tolist():
            if not any(agrees(own, scored.names[scored.truth[at]]) for own in known):
                cases[scored.names[scored.truth[at]]].append(trial.subjects[at].name)
    return dict(cases)

"""Results for findings and drum features. Each is judged on the cases that have a label for it."""

from dataclasses import dataclass

import numpy as np

from umbo.evaluation.performance import Performance, performance_of
from umbo.evaluation.scored import score
from umbo.evaluation.trial import Trial
from umbo.stats.bootstrap import Bootstrap
from umbo.stats.classification import Rates, rates
from umbo.vocabulary import NO, YES


@dataclass(frozen=True, slots=True)
class Features:
    each: dict[str, Performance]
    unlabelled: dict[str, int]
    yes_or_no: list[str]
    macro_of_yes: Rates | None
    """The means over the findings that are present or absent."""


def features_of(trial: Trial, bootstrap: Bootstrap) -> Features | None:
    if not trial.first.findings:
        return None
    each, unlabelled, present = {}, {}, {}
    for name, answers in trial.first.findings.items():
        scored = score([subject.findings.get(name) for subject in trial.subjects], answers)
        labelled = scored.truth >= 0
        unlabelled[name] = int((~labelled).sum())
        if labelled.any():
            each[name] = performance_of(scored.among(labelled), bootstrap.among(labelled))
            if YES in each[name].classes and set(scored.names) <= {YES, NO}:
                yes = scored.names.index(YES)
                present[name] = (scored.truth == yes, scored.predicted == yes, labelled)
    if not present:
        return Features(each, unlabelled, [], None)
    has, called, among = map(np.column_stack, zip(*present.values(), strict=True))
    return Features(each, unlabelled, list(present), rates(has, called, bootstrap, among)[1])

"""Answers beside their labels, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from umbo.arrays import Floats, Integers, Mask
from umbo.errors import UmboError
from umbo.evaluation.trial import Answers, Trial
from umbo.stats.classification import NO_ANSWER
from umbo.vocabulary import agrees, includes, right_answer, spelling_key

MOST_CLASSES = 100


@dataclass(frozen=True, slots=True)
class Scored:
    """Classes are places in `names`, which starts with those of the model."""

    names: tuple[str, ...]
    truth: Integers
    said: Integers
    predicted: Integers
    """What `said` counts as: the label where the two agree, and otherwise its class among the labels."""
    firm: Mask
    probabilities: Floats
    """Cases x the model's classes. All zero for a case without probabilities."""

    @property
    def right(self) -> Mask:
        return self.truth == self.predicted

    @property
    def has_probabilities(self) -> Mask:
        return np.asarray(self.probabilities.any(axis=1))

    @property
    def confidence(self) -> Floats:
        """The probability of the class that the model said."""
        return (self.probabilities * (self.said[:, None] == np.arange(self.probabilities.shape[1]))).sum(axis=1)

    def classes_within(self, name: str) -> Mask:
        """Which of the model's classes belong under this name."""
        return np.array([includes(name, own) for own in self.names[: self.probabilities.shape[1]]], bool)

    def rankings(self) -> dict[str, tuple[Mask, Floats]]:
        """Who has it and everyone's score, for each class that the model scores, some cases have and some lack.

        A broader label, such as middle-ear fluid, is ranked in place of the classes within it: it does not tell
        which of them a case has.
        """
        if not self.has_probabilities.any():
            return {}
        labels, found = [self.names[at] for at in np.unique(self.truth).tolist()], {}
        for name in self.names:
            within = self.classes_within(name)
            if within.any() and not any(includes(label, name) and not includes(name, label) for label in labels):
                has = np.array([includes(name, label) for label in self.names])[self.truth]
                if has.any() and not has.all():
                    found[name] = has, self.probabilities[:, within].sum(axis=1)
        return found

    def among(self, chosen: Mask | Integers) -> "Scored":
        answers = self.said[chosen], self.predicted[chosen], self.firm[chosen], self.probabilities[chosen]
        return Scored(self.names, self.truth[chosen], *answers)


def score(labels: Sequence[str | None], answers: Answers) -> Scored:
    """An unlabelled case's truth is -1. Leave such cases out with `among`."""
    said = {answer.predicted for answer in answers.each if answer.predicted}
    known = answers.classes or tuple(sorted(said))
    _check_few(known)  # before each label is looked up among them
    # A header loses its punctuation, so the label "pink/grey" must find the column "prob_pink_grey".
    spelled = {spelling_key(name): name for name in answers.classes or () if spelling_key(name)}
    renamed = {
        name: name if name in known else right_answer(spelled.get(spelling_key(name), name), known)
        for name in said.union(filter(None, labels))
    }
    classes = answers.classes or ()
    names = (*classes, *sorted(set(renamed.values()).difference(classes)))
    _check_few(names)
    places: dict[str | None, int] = {name: names.index(own) for name, own in renamed.items()}
    places[None] = NO_ANSWER
    truth, given = [places[label] for label in labels], [places[answer.predicted] for answer in answers.each]
    labelled = sorted(names[at] for at in set(truth) - {NO_ANSWER})

    @cache
    def counted_as(answer: int, label: int) -> int:
        if NO_ANSWER in (answer, label):
            return answer
        return label if agrees(names[answer], names[label]) else names.index(right_answer(names[answer], labelled))

    nothing = dict.fromkeys(classes, 0.0)
    return Scored(
        names,
        truth=np.array(truth),
        said=np.array(given),
        predicted=np.array(list(map(counted_as, given, truth))),
        firm=np.array([answer.is_firm for answer in answers.each]),
        probabilities=np.array([[(one.probabilities or nothing)[name] for name in classes] for one in answers.each]),
    )


def _check_few(classes: Sequence[str]) -> None:
    if len(classes) > MOST_CLASSES:
        raise UmboError(
            f"The labels and predictions name {len(classes)} classes, and the limit is {MOST_CLASSES}. "
            "Check that these columns hold classes, not free text."
        )


def score_diagnosis(trial: Trial, answers: Answers | None = None) -> Scored:
    """The first model's, unless other answers are given."""
    return score([subject.case.label for subject in trial.subjects], answers or trial.first.diagnosis)

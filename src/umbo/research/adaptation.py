"""Adapt a model to a clinic: refit its head, test that by cross-validation, and calibrate it anew."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from umbo.arrays import Floats, Integers, Mask
from umbo.core.imaging.fingerprint import TRAINING_HASHES, hash_array, perceptual_hash
from umbo.core.model.card import DIAGNOSIS, Output, Source, Thresholds
from umbo.core.model.file import ModelFile
from umbo.core.model.model import head_names, probabilities_of, softmax
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.decision import decide
from umbo.core.pipeline.prediction import Obstacle, Prediction
from umbo.core.pipeline.predictor import Predictor
from umbo.core.pipeline.segments import Selection
from umbo.errors import UmboError
from umbo.io.media import MediaError
from umbo.progress import Progress, counted, silently
from umbo.research.calibration import HeldOutLogits, Labelled, fit_temperature, fit_thresholds
from umbo.research.datasets.cases import Case, Split
from umbo.research.datasets.groups import group_cases
from umbo.research.datasets.signature import Signature, signature_of
from umbo.research.datasets.splitting import assign_folds
from umbo.research.evaluation.overlap import (
    is_near_copy,
    nearest_training_distance,
    new_to_the_model,
    overlap_in_words,
    training_hashes,
    unchecked_in_words,
)
from umbo.values import Value
from umbo.vocabulary import Condition, agrees, right_answer, title_of

_STIFFNESS = 0.05
_AGAINST_ABSENT = 0.02  # the share of a case's weight that goes to winning against classes without a case


@dataclass(frozen=True, slots=True)
class LinearLayer:
    classes: tuple[str, ...]
    weights: Floats
    bias: Floats

    def logits(self, vectors: Floats) -> Floats:
        return vectors @ self.weights.T + self.bias

    def with_classes(self, new: Sequence[str]) -> "LinearLayer":
        """New classes start out unlikely everywhere."""

        def extended(array: Floats, shift: float = 0) -> Floats:
            return np.concatenate([array, np.repeat(array.mean(axis=0, keepdims=True) + shift, len(new), axis=0)])

        return LinearLayer((*self.classes, *new), extended(self.weights), extended(self.bias, -1))


def refit(head: LinearLayer, vectors: Floats, labels: Sequence[str], weights: Floats, *, known: int) -> LinearLayer:
    """The first `known` classes of `head` are the ones that it was trained on.

    The cases teach it to tell their own classes apart. That the others are absent says little, and a fit that
    counted it in full would learn that they never occur. Only a new class has to win against them too.
    """
    targets = np.array([head.classes.index(label) for label in labels])
    # Rare classes count for more, so that a clinic's many normal ears do not make everything normal.
    weights = weights / np.sqrt(np.bincount(targets, weights)[targets])
    weights *= len(weights) / weights.sum()
    centre = np.average(vectors, axis=0, weights=weights)
    scale = np.linalg.norm(vectors - centre, axis=1).mean() + 1e-6
    design = np.column_stack([(vectors - centre) / scale, np.full(len(vectors), 0.3)])
    against_absent = np.where(targets < known, _AGAINST_ABSENT, 1.0)
    change = _best_change(head.logits(vectors), design, targets, weights, against_absent)
    slope = change[:, :-1] / scale
    return LinearLayer(head.classes, head.weights + slope, head.bias + change[:, -1] * design[0, -1] - slope @ centre)


def _best_change(before: Floats, design: Floats, targets: Integers, weights: Floats, against_absent: Floats) -> Floats:
    """Logistic regression on top of the old logits, with a penalty on the change. Absent classes get none."""
    wanted = np.eye(before.shape[1])[targets]
    present = np.isin(np.arange(before.shape[1]), targets)
    shares = np.stack([against_absent, 1 - against_absent]) * weights

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(len(present), -1)
        logits = before + design @ change.T
        contests = np.stack([logits, np.where(present, logits, -np.inf)])
        loss = (shares * (logsumexp(contests, axis=2) - (wanted * logits).sum(axis=1))).sum()
        errors = (shares[..., None] * (softmax(contests) - wanted)).sum(axis=0) * present
        return loss + _STIFFNESS / 2 * flat @ flat, (errors.T @ design + _STIFFNESS * change).ravel()

    start = np.zeros(len(present) * design.shape[1])
    with threadpool_limits(1, "blas"):  # NumPy's threads and SciPy's would spin against each other at every step
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-6)
    return best.x.reshape(len(present), -1)


_Seen = tuple[Floats, Prediction, bytes, int | None]


@dataclass(frozen=True, slots=True)
class AdaptationCase:
    label: str
    group: int
    vectors: Floats
    """Frames x width."""
    prediction: Prediction
    """By the starting model."""
    fingerprint: bytes
    training_distance: int | None = None
    """None when the model keeps no hashes of its training pictures."""


def read_examples(
    cases: Sequence[Case], predictor: Predictor, progress: Progress
) -> tuple[list[AdaptationCase], Counter[str]]:
    """The cases that can be learned from, and how many were set aside for each reason."""
    hashes = training_hashes(predictor.model.file)

    def read(case: Case) -> tuple[Signature, _Seen | str]:
        try:
            selection = predictor.select(case.path)
        except MediaError as error:
            raise UmboError(f"{case.path}: {error}") from error
        distance = None if hashes is None else nearest_training_distance(selection, hashes)
        return signature_of(selection, predictor.detector), _seen(selection, predictor, distance)

    signatures, found = [], []
    for signature, seen in counted(on_all_cores(read, cases), progress, "Reading", len(cases)):
        signatures.append(signature)
        found.append(seen)
    classes = predictor.model.card.classes
    examples = [
        AdaptationCase(right_answer(case.label, classes), group, *seen)
        for case, group, seen in zip(cases, group_cases(cases, signatures, progress), found, strict=True)
        if case.label and not isinstance(seen, str)
    ]
    return examples, Counter(seen for seen in found if isinstance(seen, str))


def _seen(selection: Selection, predictor: Predictor, training_distance: int | None) -> _Seen | str:
    inference = predictor.infer(selection)
    prediction = inference.prediction
    if prediction.obstacle:
        return "no ear" if prediction.obstacle is Obstacle.NOT_AN_EAR else "too poor to read"
    if len(prediction.segments) + prediction.segments_dropped > 1:
        return "may show both ears"
    return np.stack(inference.vectors), prediction, perceptual_hash(selection.best.view.pixels), training_distance


FEWEST_EARS = 10


class ReadingCounts(Value):
    """Counts of cases."""

    likeliest_right: int
    read: int
    read_right: int
    diseased_read_as_normal: int


class AdaptationResults(Value):
    """`after` is cross-validated: no case is scored by a head that learned from its ear."""

    cases: int
    ears: int
    counts: dict[str, int]
    new_classes: tuple[str, ...]
    set_aside: dict[str, int]
    near_copies: int | None
    """Of the starting model's training pictures. None when that cannot be checked."""
    tested: int
    """The cases in `before` and `after`: those whose ears are new to the starting model, unless they are too few."""
    before: ReadingCounts
    after: ReadingCounts
    displaced: dict[str, str]
    """Each class whose cases mostly used to come out as a class that has no case, with that class."""

    @property
    def overlap(self) -> str:
        if self.near_copies is None:
            return unchecked_in_words()
        found = overlap_in_words(self.near_copies, self.cases)
        if not self.tested:
            return f"{found} Fewer than {FEWEST_EARS} ears are new to the model, so no gain can be measured."
        if self.near_copies:
            return f"{found} Before and after are measured without them and their groups, on {self.tested:,} cases."
        return found

    @property
    def warnings(self) -> list[str]:
        said = [self.overlap] if self.near_copies else []
        if self.tested and self.after.likeliest_right <= self.before.likeliest_right:
            said.append("No gain: the adapted model is no more often right on these cases. Keep the one you have.")
        if self.after.diseased_read_as_normal > self.before.diseased_read_as_normal:
            said.append(
                f"More diseased ears would be read as normal: {self.after.diseased_read_as_normal}, "
                f"up from {self.before.diseased_read_as_normal}."
            )
        said += [
            f"Most cases of {title_of(label)} used to come out as {title_of(absent)}, of which there is no case. "
            f"The adapted model may miss {title_of(absent)}, so add some."
            for label, absent in self.displaced.items()
        ]
        return said


def displaced(labels: Sequence[str], classes: Sequence[str], before: Floats, after: Floats) -> dict[str, str]:
    """Cross-validation cannot show what a class without cases loses, so this names the likely losers."""
    sizes = Counter(labels)
    moves = Counter(
        (label, classes[old])
        for label, old, new in zip(labels, before.argmax(axis=1), after.argmax(axis=1), strict=True)
        if classes[old] not in sizes and classes[new] == label
    )
    return {label: absent for (label, absent), count in moves.items() if count > sizes[label] / 2}


def count_readings(labelled: Labelled, thresholds: Thresholds) -> ReadingCounts:
    decided = [(decide(one.model_copy(update={"thresholds": thresholds})), label) for one, label in labelled]
    read = [(decision.diagnosis, label) for decision, label in decided if decision.diagnosis]
    return ReadingCounts(
        likeliest_right=sum(agrees(decision.candidates[0], label) for decision, label in decided),
        read=len(read),
        read_right=sum(agrees(diagnosis, label) for diagnosis, label in read),
        diseased_read_as_normal=sum(not agrees(said, label) for said, label in read if said == Condition.NORMAL),
    )


def _predicted_by(head: LinearLayer, case: AdaptationCase, temperature: float = 1.0) -> tuple[Prediction, str]:
    """The case's prediction as a model with this head gives it, and its label."""
    output, logits = Output(name=DIAGNOSIS, classes=head.classes, temperature=temperature), head.logits(case.vectors)
    scores = {
        "probabilities": probabilities_of(logits.mean(axis=0), output),
        "frame_probabilities": tuple(probabilities_of(frame, output) for frame in logits),
    }
    segments = (case.prediction.segments[0].model_copy(update=scores),)
    return case.prediction.model_copy(update={"classes": head.classes, "segments": segments}), case.label


FEWEST_EARS_OF_A_NEW_CLASS = 3
_FOLDS = 10
_BOLDEST = 1.0  # a lower temperature would loosen every threshold, on the word of a few dozen easy cases


@dataclass(frozen=True, slots=True)
class Adaptation:
    model: ModelFile
    outcome: AdaptationResults


def adapt(cases: Sequence[Case], predictor: Predictor, progress: Progress = silently) -> Adaptation:
    """Learn from the labelled cases outside any test split. The encoder and the ear check stay as they are."""
    base = predictor.model.file
    _check_refittable(base)
    usable = [case for case in cases if case.label and case.split is not Split.TEST]
    examples, set_aside = read_examples(usable, predictor, progress)
    set_aside.update(
        "unlabelled" if not c.label else "in the test split" for c in cases if not c.label or c.split is Split.TEST
    )
    return adapt_to(examples, base, set_aside)


def adapt_to(examples: Sequence[AdaptationCase], base: ModelFile, set_aside: Counter[str]) -> Adaptation:
    card, labels = base.card, [example.label for example in examples]
    new_classes = tuple(sorted(set(labels) - set(card.classes)))
    _check_enough(examples, new_classes, set_aside)
    vectors = np.stack([example.vectors.mean(axis=0) for example in examples]).astype(float)
    weights, bias = (base.arrays[name] / card.outputs[0].temperature for name in head_names(DIAGNOSIS))
    old = LinearLayer(card.classes, weights, bias)
    start, sizes = old.with_classes(new_classes), Counter(example.group for example in examples)
    by_ear = np.array([sizes[example.group] ** -0.5 for example in examples])

    def fitted(rows: Floats) -> LinearLayer:
        return refit(start, vectors[rows], [labels[row] for row in rows], by_ear[rows], known=len(card.classes))

    folds = assign_folds(labels, [example.group for example in examples], _FOLDS)
    heads = {fold: fitted(np.flatnonzero(folds != fold)) for fold in np.unique(folds)}
    unseen = np.stack([heads[fold].logits(vector) for fold, vector in zip(folds, vectors, strict=True)])
    copies = [is_near_copy(example.training_distance) for example in examples]
    rows = _testable(examples, np.array(copies, bool))
    calibrating = rows or list(range(len(examples)))
    held_out = HeldOutLogits(start.classes, unseen[calibrating], [labels[row] for row in calibrating])
    temperature = max(_BOLDEST, fit_temperature([held_out]))
    adapted = [_predicted_by(heads[folds[row]], examples[row], temperature) for row in calibrating]
    thresholds = fit_thresholds([adapted], card.thresholds)
    before, after = softmax(old.logits(vectors)), softmax(unseen / temperature)
    outcome = AdaptationResults(
        cases=len(examples),
        ears=len(sizes),
        counts=Counter(labels),
        new_classes=new_classes,
        set_aside=set_aside,
        near_copies=None if None in copies else copies.count(True),
        tested=len(rows),
        before=count_readings([_predicted_by(old, examples[row]) for row in rows], card.thresholds),
        after=count_readings(adapted if rows else [], thresholds),
        displaced=displaced(labels, start.classes, before, after),
    )
    head = fitted(np.arange(len(examples)))
    changes = {
        "outputs": (Output(name=DIAGNOSIS, classes=head.classes, temperature=temperature), *card.outputs[1:]),
        "thresholds": thresholds,
        "options": {**card.options, "adapted_from": base.identity},
        "sources": (*card.sources, Source(name="adaptation", counts=outcome.counts)),
        "results": {"adaptation": outcome.model_dump(mode="json")},
    }
    return Adaptation(
        replace(base, card=card.model_copy(update=changes), arrays=_arrays(base, head, examples)), outcome
    )


def _check_refittable(base: ModelFile) -> None:
    if base.card.head != "linear":
        raise UmboError(
            "This model's head cannot be refitted: it is a graph, and only a linear head can be. "
            "Adapt the bundled model, or train anew with `umbo train`."
        )


def _check_enough(examples: Sequence[AdaptationCase], new_classes: Sequence[str], set_aside: Counter[str]) -> None:
    ears = len({example.group for example in examples})
    if ears < FEWEST_EARS:
        aside = "".join(f" Set aside, {reason}: {count}." for reason, count in set_aside.items())
        raise UmboError(f"Adapting needs at least {FEWEST_EARS} different labelled ears, and there are {ears}.{aside}")
    if len({example.label for example in examples}) < 2:
        raise UmboError(f"Every case is {examples[0].label}. Adapting needs at least two classes.")
    for label in new_classes:
        if (count := len({e.group for e in examples if e.label == label})) < FEWEST_EARS_OF_A_NEW_CLASS:
            raise UmboError(
                f'"{label}" would be a new class, which needs {FEWEST_EARS_OF_A_NEW_CLASS} different ears and has '
                f"{count}. Check its spelling, add cases, or leave it out."
            )


def _testable(examples: Sequence[AdaptationCase], copies: Mask) -> list[int]:
    """Cross-validation hides an ear from the new head only. The encoder and the old head may have learned it."""
    groups = np.array([example.group for example in examples])
    new = new_to_the_model(copies, groups)
    return np.flatnonzero(new).tolist() if len(np.unique(groups[new])) >= FEWEST_EARS else []


def _arrays(base: ModelFile, head: LinearLayer, examples: Sequence[AdaptationCase]) -> dict[str, Floats]:
    fitted = (array.astype(np.float32) for array in (head.weights, head.bias))
    hashes = [*map(bytes, base.arrays.get(TRAINING_HASHES, ())), *(example.fingerprint for example in examples)]
    return {**base.arrays, **dict(zip(head_names(DIAGNOSIS), fitted, strict=True)), TRAINING_HASHES: hash_array(hashes)}

"""Adapt a model: refit its head, test that by cross-validation, and calibrate it anew."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from umbo.adaptation.examples import Example, read_examples
from umbo.adaptation.outcome import FEWEST_EARS, Outcome, displaced, score
from umbo.adaptation.refit import Head, refit
from umbo.arrays import Floats, Mask
from umbo.datasets.cases import Case, Split
from umbo.errors import UmboError
from umbo.evaluation.overlap import is_near_copy, new_to_the_model
from umbo.model.calibration import Trial, fit_temperature, fit_thresholds
from umbo.model.card import DIAGNOSIS, Output, Source
from umbo.model.file import ModelFile
from umbo.model.heads import head_names
from umbo.model.model import softmax
from umbo.progress import Progress, silently
from umbo.reading.reader import Reader
from umbo.view.fingerprint import TRAINING_HASHES, hash_array

FEWEST_EARS_OF_A_NEW_CLASS = 3
_FOLDS = 10
_BOLDEST = 1.0  # a lower temperature would loosen every threshold, on the word of a few dozen easy cases


@dataclass(frozen=True, slots=True)
class Adaptation:
    model: ModelFile
    outcome: Outcome


def adapt(cases: Sequence[Case], reader: Reader, progress: Progress = silently) -> Adaptation:
    """Learn from the labelled cases outside any test split. The encoder and the ear check stay as they are."""
    base = reader.model.file
    _check_refittable(base)
    usable = [case for case in cases if case.label and case.split is not Split.TEST]
    examples, set_aside = read_examples(usable, reader, progress)
    set_aside.update(
        "unlabelled" if not c.label else "in the test split" for c in cases if not c.label or c.split is Split.TEST
    )
    return adapt_to(examples, base, set_aside)


def adapt_to(examples: Sequence[Example], base: ModelFile, set_aside: Counter[str]) -> Adaptation:
    card, labels = base.card, [example.label for example in examples]
    new_classes = tuple(sorted(set(labels) - set(card.classes)))
    _check_enough(examples, new_classes, set_aside)
    vectors = np.stack([example.vector for example in examples]).astype(float)
    weights, bias = (base.arrays[name] / card.outputs[0].temperature for name in head_names(DIAGNOSIS))
    old = Head(card.classes, weights, bias)
    start, sizes = old.with_classes(new_classes), Counter(example.group for example in examples)
    by_ear = np.array([sizes[example.group] ** -0.5 for example in examples])

    def fitted(rows: Floats) -> Head:
        return refit(start, vectors[rows], [labels[row] for row in rows], by_ear[rows], known=len(card.classes))

    folds, unseen = _folds(examples), np.empty((len(examples), len(start.classes)))
    for fold in np.unique(folds):
        unseen[folds == fold] = fitted(np.flatnonzero(folds != fold)).logits(vectors[folds == fold])
    copies = [is_near_copy(example.training_distance) for example in examples]
    rows = _testable(examples, np.array(copies, bool))
    tested, calibrating = [examples[row] for row in rows], rows or list(range(len(examples)))
    trial = Trial(start.classes, unseen[calibrating], [labels[row] for row in calibrating])
    temperature = max(_BOLDEST, fit_temperature([trial]))
    thresholds = fit_thresholds([trial], temperature, card.thresholds)
    before, after = softmax(old.logits(vectors)), softmax(unseen / temperature)
    outcome = Outcome(
        cases=len(examples),
        ears=len(sizes),
        counts=Counter(labels),
        new_classes=new_classes,
        set_aside=set_aside,
        near_copies=None if None in copies else copies.count(True),
        tested=len(tested),
        before=score(tested, old.classes, before[rows], card.thresholds),
        after=score(tested, start.classes, after[rows], thresholds),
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


def _check_enough(examples: Sequence[Example], new_classes: Sequence[str], set_aside: Counter[str]) -> None:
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


def _testable(examples: Sequence[Example], copies: Mask) -> list[int]:
    """Cross-validation hides an ear from the new head only. The encoder and the old head may have learned it."""
    groups = np.array([example.group for example in examples])
    new = new_to_the_model(copies, groups)
    return np.flatnonzero(new).tolist() if len(np.unique(groups[new])) >= FEWEST_EARS else []


def _folds(examples: Sequence[Example]) -> Floats:
    """Deal each class's ears out in turn, each with all of its pictures."""
    label_of = {example.group: example.label for example in examples}
    fold_of = {group: at % _FOLDS for at, group in enumerate(sorted(label_of, key=lambda g: (label_of[g], g)))}
    return np.array([fold_of[example.group] for example in examples])


def _arrays(base: ModelFile, head: Head, examples: Sequence[Example]) -> dict[str, Floats]:
    fitted = (array.astype(np.float32) for array in (head.weights, head.bias))
    hashes = [*map(bytes, base.arrays.get(TRAINING_HASHES, ())), *(example.fingerprint for example in examples)]
    return {**base.arrays, **dict(zip(head_names(DIAGNOSIS), fitted, strict=True)), TRAINING_HASHES: hash_array(hashes)}

"""Compare the descriptors and classifiers of Viscaino et al. 2020 over random splits."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from umbo.arrays import Floats, Integers, Mask
from umbo.core.model.card import DIAGNOSIS
from umbo.core.model.descriptors import LAPLACE_SCALES, TEXTONS, DescriptorName, laplace_scales, quantised, summarise
from umbo.parallel import in_order
from umbo.research.stats.classification import auc, confusion
from umbo.research.stats.intervals import Bootstrap

PICTURES_OF_A_CLASS = 40
TEXTONS_OF_A_CLASS = 10

_PLACES_OF_A_CLASS = 4000
_UNTIL = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 30, 1e-3)


def fit_arrays(
    name: DescriptorName, measured: Sequence[Floats], labels: Integers, rng: np.random.Generator
) -> dict[str, Floats]:
    """Each class's responses are clustered apart, and the dictionary is all their centres."""
    if name == "ccv":
        return {}
    samples = [_sample(measured, np.flatnonzero(labels == label), rng) for label in np.unique(labels)]
    arrays = {}
    if name == "dct":
        arrays[LAPLACE_SCALES] = laplace_scales(np.concatenate(samples))
        samples = [quantised(sample, arrays[LAPLACE_SCALES]) for sample in samples]
    cv2.setRNGSeed(int(rng.integers(1 << 31)))  # of this thread alone
    centres = [
        cv2.kmeans(sample, TEXTONS_OF_A_CLASS, np.empty(0, np.int32), _UNTIL, 1, cv2.KMEANS_PP_CENTERS)[2]
        for sample in samples
    ]
    return {**arrays, TEXTONS: np.concatenate(centres)}


def _sample(measured: Sequence[Floats], members: Integers, rng: np.random.Generator) -> Floats:
    chosen = rng.permutation(members)[:PICTURES_OF_A_CLASS]
    places = _PLACES_OF_A_CLASS // len(chosen)
    return np.concatenate([measured[at][rng.integers(len(measured[at]), size=places)] for at in chosen])


ClassifierName: TypeAlias = Literal["svm", "knn", "tree"]

_PENALTY = 10
_DOUBT = 0.01  # added to each probability, as no temperature could soften a vote's zero
_OPSETS = {"": 17, "ai.onnx.ml": 3}


def fit_classifier(name: ClassifierName, vectors: Floats, labels: Integers, seed: int) -> Any:
    if name == "tree":
        return DecisionTreeClassifier(random_state=seed).fit(vectors, labels)
    if name == "knn":
        return make_pipeline(StandardScaler(), KNeighborsClassifier(1, algorithm="brute")).fit(vectors, labels)
    # The sigmoids only turn margins into shares, so they may see the same rows: calibration comes later, on other
    # ears. Without this wrapper, skl2onnx inverts the scores.
    everything = np.arange(len(labels))
    machine = CalibratedClassifierCV(OneVsRestClassifier(SVC(C=_PENALTY)), cv=[(everything, everything)])
    return make_pipeline(StandardScaler(), machine).fit(vectors, labels)


def probabilities(classifier: Any, vectors: Floats, classes: int) -> Floats:
    """Vectors x classes, with zero for a class that it was not taught."""
    return classifier.predict_proba(vectors) @ _to_all_classes(classifier, classes)


def export_head(classifier: Any, classes: int) -> bytes:
    """A graph from one ear's vectors to the logarithm of their mean probabilities."""
    example = np.zeros((1, classifier.n_features_in_), np.float32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Attribute `prob[AB]_`", FutureWarning)  # skl2onnx reads them unused
        model = to_onnx(classifier, example, name="head", options={"zipmap": False}, target_opset=_OPSETS)
    graph = model.graph
    constants = {"to_all_classes": _to_all_classes(classifier, classes), "doubt": np.array(_DOUBT, np.float32)}
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    graph.node.extend(
        [
            helper.make_node("MatMul", [graph.output[1].name, "to_all_classes"], ["of_frames"]),
            helper.make_node("ReduceMean", ["of_frames"], ["of_ear"], axes=[0], keepdims=0),
            helper.make_node("Add", ["of_ear", "doubt"], ["doubted"]),
            helper.make_node("Log", ["doubted"], [DIAGNOSIS]),
        ]
    )
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info(DIAGNOSIS, TensorProto.FLOAT, [classes]))
    del model.opset_import[:]  # skl2onnx declares the oldest that its own nodes allow
    model.opset_import.extend(helper.make_opsetid(*opset) for opset in _OPSETS.items())
    return model.SerializeToString()


def _to_all_classes(classifier: Any, classes: int) -> Floats:
    return np.eye(classes, dtype=np.float32)[classifier.classes_]


class MacroRates(NamedTuple):
    one_vs_rest_accuracy: float
    """What the paper calls accuracy. With four classes it has half the errors of plain accuracy."""
    sensitivity: float
    specificity: float
    ppv: float
    auc: float
    accuracy: float


def scores_of(labels: Integers, probabilities: Floats) -> MacroRates:
    """Needs labels of two classes or more. A class that is never predicted has a PPV of zero."""
    counts, classes = confusion(labels, probabilities.argmax(axis=1), probabilities.shape[1]), np.unique(labels)
    right, have, called = counts.diagonal()[classes], counts.sum(axis=1)[classes], counts.sum(axis=0)[classes]
    as_they_are = Bootstrap(np.arange(len(labels)), draws=0)
    by_class = (
        1 - (have + called - 2 * right) / len(labels),
        right / have,
        1 - (called - right) / (len(labels) - have),
        right / np.maximum(called, 1),
        [auc(labels == label, probabilities[:, label], as_they_are)[0] for label in classes],
    )
    return MacroRates._make([*np.mean(by_class, axis=1).tolist(), float(right.sum() / len(labels))])


def mean_scores(splits: Sequence[MacroRates]) -> MacroRates:
    return MacroRates._make(np.mean(splits, axis=0).tolist())


VALIDATION_SHARE = 0.2


def random_validation(labels: Integers, groups: Integers, rng: np.random.Generator) -> Mask:
    """About a fifth of each class. A class always keeps a group to learn from, so one of a single group gives none."""
    numbers = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((numbers.max() + 1, labels.max() + 1), int)
    np.add.at(counts, (numbers, labels), 1)
    totals, taken, chosen = counts.sum(axis=0), np.zeros_like(counts[0]), np.zeros(len(counts), bool)
    for group in rng.permutation(len(counts)):
        own, main = counts[group], counts[group].argmax()
        is_wanted = not taken[main] or taken[main] + own[main] / 2 < VALIDATION_SHARE * totals[main]
        if is_wanted and (taken + own < totals)[own > 0].all():
            chosen[group] = True
            taken += own
    return chosen[numbers]


class Pair(NamedTuple):
    descriptor: DescriptorName
    classifier: ClassifierName


Table: TypeAlias = dict[Pair, MacroRates]
Vectors: TypeAlias = Mapping[DescriptorName, Floats]


@dataclass(frozen=True, slots=True)
class Sample:
    """Pictures, each measured once by every descriptor that takes part."""

    measured: Mapping[DescriptorName, Sequence[Floats]]
    labels: Integers
    groups: Integers

    def arrays(self, name: DescriptorName, taught: Mask, rng: np.random.Generator) -> dict[str, Floats]:
        return fit_arrays(name, list(compress(self.measured[name], taught)), self.labels[taught], rng)

    def vectors(self, taught: Mask, rng: np.random.Generator) -> Vectors:
        """Of all pictures, by dictionaries that have seen only `taught`."""
        found = {}
        for name, pictures in self.measured.items():
            arrays = self.arrays(name, taught, rng)
            found[name] = np.stack([summarise(name, picture, arrays) for picture in pictures])
        return found


def compare(
    sample: Sample, classifiers: Sequence[ClassifierName], *, splits: int, seed: int, fixed: Vectors | None = None
) -> Iterator[Table]:
    """Each split's validation scores. Its dictionaries are fitted to its training part, unless vectors are `fixed`.

    A split that leaves fewer than two classes to validate on is passed over.
    """

    def validate(number: int) -> Table:
        rng = np.random.default_rng([seed, number])
        asked = random_validation(sample.labels, sample.groups, rng)
        if len(np.unique(sample.labels[asked])) < 2:
            return {}
        return {
            Pair(descriptor, name): try_classifier(name, vectors, sample.labels, ~asked, asked, seed=number)
            for descriptor, vectors in (fixed or sample.vectors(~asked, rng)).items()
            for name in classifiers
        }

    return filter(None, in_order(validate, range(splits)))


def try_classifier(
    name: ClassifierName, vectors: Floats, labels: Integers, taught: Mask, asked: Mask, *, seed: int
) -> MacroRates:
    classifier = fit_classifier(name, vectors[taught], labels[taught], seed)
    return scores_of(labels[asked], probabilities(classifier, vectors[asked], labels.max() + 1))


def mean_table(tables: Sequence[Table]) -> Table:
    """Best first, by the paper's accuracy. Ties go to the higher AUC."""
    means = {pair: mean_scores([table[pair] for table in tables]) for pair in (tables[0] if tables else ())}
    return dict(sorted(means.items(), key=lambda item: (-item[1].one_vs_rest_accuracy, -item[1].auc)))

"""The three classifiers, and their export as a model's head."""

import warnings
from typing import Any, Literal, TypeAlias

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

from umbo.arrays import Floats, Integers
from umbo.model.card import DIAGNOSIS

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

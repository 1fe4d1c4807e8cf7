"""Viscaino et al. 2020: the best of three descriptors and three classifiers, by 100 random splits."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_args

import numpy as np
from pydantic import Field

from umbo.arrays import Floats, Integers
from umbo.core.model.card import DIAGNOSIS
from umbo.core.model.descriptors import DescriptorName, load_descriptor, measure
from umbo.core.model.file import ModelFile
from umbo.io.tables import write_table
from umbo.parallel import in_order
from umbo.research.training import recipe
from umbo.research.training.classic import (
    ClassifierName,
    Pair,
    Sample,
    Table,
    compare,
    export_head,
    fit_classifier,
    mean_table,
)
from umbo.research.training.inputs.collect import rows_by_class

_MOST_COMPARED = 1000  # pictures, whose filter responses take 0.36 MB each
_LEAST_OF_A_CLASS = 5  # ears that are measured however short the time

T = TypeVar("T")


class Settings(recipe.BaseSettings):
    size: int = Field(default=380, ge=64, le=512)
    splits: int = Field(default=100, ge=1)
    descriptor: Literal["best"] | DescriptorName = "best"
    classifier: Literal["best"] | ClassifierName = "best"


class Recipe(recipe.Recipe[Settings]):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._descriptors = get_args(DescriptorName) if settings.descriptor == "best" else (settings.descriptor,)
        self._classifiers = get_args(ClassifierName) if settings.classifier == "best" else (settings.classifier,)

    def card_fields(self) -> dict[str, Any]:
        fields = {"crop": "hough", "sampler": "laplacian", "head": "onnx", "outline": "segmentation"}
        return {**fields, "size": self.settings.size, "encoder": self._descriptors[0]}

    def learn(self, fit: recipe.Fit) -> ModelFile:
        pair, arrays, classifier = self.trained(fit)
        card = fit.card.model_copy(update={"encoder": pair.descriptor})
        return ModelFile(card, b"", arrays, head=export_head(classifier, len(card.classes)))

    def report(self, model: ModelFile, folder: Path) -> None:
        if rows := cast(list[dict[str, object]], model.card.results.get("comparison")):
            write_table(folder / "comparison.csv", list(rows[0]), rows)

    def trained(self, fit: recipe.Fit) -> tuple[Pair, dict[str, Floats], Any]:
        """The winning pair, with its dictionary and its classifier fitted to all that is taught."""
        rng, labels = np.random.default_rng(fit.seed), fit.targets[DIAGNOSIS]
        rows = _classes_in_turn(rng.permutation(fit.taught), labels)
        sample = self._sample(fit, rows[:_MOST_COMPARED])
        # With too few ears to validate on, the paper's winner stands.
        pair = next(iter(self._compared(fit, sample)), Pair(self._descriptors[0], self._classifiers[0]))
        arrays = sample.arrays(pair.descriptor, np.ones(len(sample.labels), bool), rng)
        describe = load_descriptor(pair.descriptor, arrays)
        described = in_order(lambda row: [describe(view) for view in fit.data.views[row]], rows)
        ears = list(_in_time(described, fit, "describing", len(rows), share=0.8, least=_least_rows(fit)))
        of_frames = np.repeat(labels[rows[: len(ears)]], [len(ear) for ear in ears])
        fit.record.update(pair._asdict(), files_learned=len(ears))
        return pair, arrays, fit_classifier(pair.classifier, np.concatenate(ears), of_frames, fit.seed)

    def _sample(self, fit: recipe.Fit, rows: Integers) -> Sample:
        def measure_middle_frame(row: int) -> list[Floats]:
            views = fit.data.views[row]
            return [measure(name, views[len(views) // 2]) for name in self._descriptors]

        pictures = in_order(measure_middle_frame, rows)
        measured = list(_in_time(pictures, fit, "measuring", len(rows), share=0.4, least=_least_rows(fit)))
        rows = rows[: len(measured)]
        return Sample(
            dict(zip(self._descriptors, zip(*measured, strict=True), strict=True)),
            fit.targets[DIAGNOSIS][rows],
            np.unique([fit.data.examples[row].group for row in rows], return_inverse=True)[1],
        )

    def _compared(self, fit: recipe.Fit, sample: Sample) -> Table:
        if len(self._descriptors) == len(self._classifiers) == 1:
            return {}
        splits = compare(sample, self._classifiers, splits=self.settings.splits, seed=fit.seed)
        tables = list(_in_time(splits, fit, "comparing", self.settings.splits, share=0.5, least=1))
        means = mean_table(tables)
        fit.record["splits"] = len(tables)
        fit.record["comparison"] = [
            {**pair._asdict(), **{name: round(value, 4) for name, value in scores._asdict().items()}}
            for pair, scores in means.items()
        ]
        return means


def _classes_in_turn(rows: Integers, labels: Integers) -> Integers:
    """An order in which any first part has every class."""
    classes = rows_by_class(rows, labels)
    return np.array([row for row in chain.from_iterable(zip_longest(*classes)) if row is not None])


def _least_rows(fit: recipe.Fit) -> int:
    return _LEAST_OF_A_CLASS * len(fit.card.classes)


def _in_time(results: Iterable[T], fit: recipe.Fit, task: str, total: int, *, share: float, least: int) -> Iterator[T]:
    """As many results as come within a share of the time that is left."""
    until = fit.hurried(share).deadline
    with fit.data.progress(f"{fit.name}: {task}", total) as advance:
        for count, result in enumerate(results, 1):
            advance(1)
            yield result
            if count >= least and time.monotonic() > until:
                return

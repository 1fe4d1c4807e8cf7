"""Compare descriptors and classifiers over random splits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from umbo.arrays import Floats, Integers, Mask
from umbo.model.descriptors import DescriptorName, summarise
from umbo.parallel import in_order
from umbo.training.classic.classifiers import ClassifierName, fit_classifier, probabilities
from umbo.training.classic.dictionary import fit_arrays
from umbo.training.classic.scores import Scores, mean_scores, scores_of
from umbo.training.classic.splits import random_validation


class Pair(NamedTuple):
    descriptor: DescriptorName
    classifier: ClassifierName


Table: TypeAlias = dict[Pair, Scores]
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
) -> Scores:
    classifier = fit_classifier(name, vectors[taught], labels[taught], seed)
    return scores_of(labels[asked], probabilities(classifier, vectors[asked], labels.max() + 1))


def mean_table(tables: Sequence[Table]) -> Table:
    """Best first, by the paper's accuracy. Ties go to the higher AUC."""
    means = {pair: mean_scores([table[pair] for table in tables]) for pair in (tables[0] if tables else ())}
    return dict(sorted(means.items(), key=lambda item: (-item[1].one_vs_rest_accuracy, -item[1].auc)))

from dataclasses import replace

import numpy as np
import pytest

from umbo.core.model.descriptors import TEXTONS
from umbo.research.training.classic import Sample, compare, mean_table


def pictures(rng, centres):
    return [(centre + rng.normal(size=(60, 8))).astype(np.float32) for centre in centres]


def test_the_descriptor_that_knows_the_class_wins():
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    measured = {"ccv": list(rng.random((40, 27))), "mr8": pictures(rng, labels * 3)}
    table = mean_table(list(compare(Sample(measured, labels, np.arange(40)), ["knn"], splits=5, seed=0)))
    assert [pair.descriptor for pair in table] == ["mr8", "ccv"]
    assert table["mr8", "knn"].accuracy == 1


def test_copies_of_an_ear_help_only_when_its_group_is_ignored():
    groups = np.repeat(np.arange(60), 4)
    sample = Sample({"ccv": list(np.random.default_rng(0).random((60, 27))[groups])}, groups % 2, groups)
    apart, leaky = (
        mean_table(list(compare(each, ["knn"], splits=10, seed=0)))["ccv", "knn"].accuracy
        for each in (sample, replace(sample, groups=np.arange(240)))
    )
    assert apart < 0.7
    assert leaky > 0.95


@pytest.mark.parametrize("name", ["mr8", "dct"])
def test_a_dictionary_has_ten_textons_a_class_and_never_sees_validation_pictures(name):
    rng, labels = np.random.default_rng(0), np.arange(12) % 3
    taught, shared = np.arange(12) < 9, pictures(rng, labels[:9])
    first, second = (
        Sample({name: shared + pictures(rng, [far] * 3)}, labels, labels).arrays(name, taught, np.random.default_rng(1))
        for far in (0, 50)
    )
    assert first[TEXTONS].shape == (30, 8)
    np.testing.assert_equal(first, second)


def test_nothing_is_compared_without_ears_to_validate_on():
    labels = np.arange(8) % 2
    assert not list(compare(Sample({"ccv": list(np.eye(8))}, labels, labels), ["tree"], splits=3, seed=0))

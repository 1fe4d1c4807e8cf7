import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from umbo.research.training.classic import random_validation


def test_single_photos_are_split_as_in_the_papers_table_1():
    labels, rng = np.repeat(np.arange(4), 180), np.random.default_rng(0)
    first, second = (random_validation(labels, np.arange(720), rng) for _ in range(2))
    assert np.bincount(labels[first]).tolist() == [36] * 4
    assert (first != second).any()


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1))
def test_no_group_is_divided_and_every_class_is_taught(cases):
    labels, groups = np.array(cases).T
    asked = random_validation(labels, groups, np.random.default_rng(0))
    assert not set(groups[asked]) & set(groups[~asked])
    assert set(labels[~asked]) == set(labels)

from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from umbo.research.datasets.cases import Case
from umbo.research.datasets.splitting import split_groups


def case(label, site=None):
    return Case(Path("x"), label, site=site)


def test_each_class_at_each_site_is_dealt_seventy_ten_twenty():
    cases = [case(label, site) for label in ("wax", "normal") for site in "ab" for _ in range(50)]
    dealt = Counter(zip(cases, split_groups(cases, range(200)), strict=True))
    for one in set(cases):
        for split, expected in (("train", 35), ("validation", 5), ("test", 10)):
            assert abs(dealt[one, split] - expected) <= 1


def test_a_class_of_two_ears_is_taught_and_tested():
    assert split_groups([case("tube")] * 3, [0, 0, 1]) == ["train", "train", "test"]


def test_the_seed_alone_decides():
    first, again, other = (split_groups([case("wax")] * 40, range(40), seed) for seed in (1, 1, 2))
    assert first == again != other


@given(st.lists(st.tuples(st.sampled_from(["wax", "tube", "normal", None]), st.integers(0, 12))))
def test_no_group_is_divided_and_every_class_is_taught(files):
    labels, groups = [label for label, _ in files], [group for _, group in files]
    splits = split_groups([case(label) for label in labels], groups)
    assert len(set(zip(groups, splits, strict=True))) == len(set(groups))
    assert {label for label, split in zip(labels, splits, strict=True) if split == "train"} == set(labels)

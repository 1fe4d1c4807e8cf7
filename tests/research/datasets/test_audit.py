from pathlib import Path

from umbo.research.datasets.audit import Confound, find_confounds
from umbo.research.datasets.cases import Case


def confounds(**sites):
    return find_confounds(
        Case(Path("x"), label, site=site)
        for site, counts in sites.items()
        for label, count in counts.items()
        for _ in range(count)
    )


def test_sites_of_unequal_size_with_the_same_mix_confound_nothing():
    assert confounds(a={"wax": 90, "normal": 180}, b={"wax": 5, "normal": 10}) == []


def test_a_class_from_one_site():
    found = confounds(a={"wax": 45, "normal": 45, "tube": 4}, b={"wax": 5, "normal": 5})
    assert found == [Confound("tube", "a", 1.0, 0.9)]


def test_classes_mostly_from_different_sites():
    found = confounds(a={"wax": 8, "normal": 2}, b={"wax": 2, "normal": 8})
    assert found == [Confound("normal", "b", 0.8, 0.2), Confound("wax", "a", 0.8, 0.2)]


def test_one_site_cannot_be_judged():
    assert confounds(a={"wax": 3, "normal": 3}) == []

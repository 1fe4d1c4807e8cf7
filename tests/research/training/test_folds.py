from pathlib import Path

import pytest

from umbo.errors import UmboError
from umbo.research.training.folds import folds_of, validated_by_the_next, with_validation
from umbo.research.training.plan import Scheme
from umbo.research.training.recipe import Example, weights_by_ear

FEW = Scheme("few-sites")


def ears(site, count, *, photos_an_ear=1):
    return [
        Example(Path(), label, site, f"{site}{label}{at // photos_an_ear}")
        for label in ("normal", "wax")
        for at in range(count)
    ]


def sides(fold, examples, key):
    return ({key(examples[row]) for row in rows} for rows in (fold.train_rows(len(examples)), fold.left_out))


def test_each_site_and_each_kind_of_non_ear_is_left_out_whole_and_once():
    not_ears = [
        Example(Path(), None, kind, f"{kind}{at}", is_ear=False)
        for kind in ("desk", "skin", "throat", "x")
        for at in range(3)
    ]
    examples = [*ears("a", 4), *ears("b", 4), *ears("c", 4), *not_ears]
    folds = folds_of(examples, FEW, seed=0)
    assert sorted(row for fold in folds for row in fold.left_out) == list(range(len(examples)))
    for fold in folds:
        train_rows, left_out = sides(fold, examples, lambda example: example.site)
        assert not train_rows & left_out


def test_an_own_sites_patients_are_dealt_among_the_folds_and_then_left_out_together():
    examples = [*ears("a", 4), *ears("b", 4), *ears("own", 8, photos_an_ear=2)]
    *by_site, last = folds_of(examples, Scheme("sites", own_sites=("own",)), seed=0)
    assert [len(fold.left_out) for fold in by_site] == [16, 16]
    assert sorted(row for fold in by_site for row in fold.left_out) == list(range(len(examples)))
    assert {examples[row].site for row in last.left_out} == {"own"}
    for fold in (*by_site, last):
        train_rows, left_out = sides(fold, examples, lambda example: example.group)
        assert not train_rows & left_out


def test_one_site_holds_out_whole_ears_of_every_class():
    examples = ears("a", 30, photos_an_ear=3)
    [fold] = folds_of(examples, FEW, seed=0)
    train_rows, left_out = sides(fold, examples, lambda example: example.group)
    assert (len(train_rows), len(left_out), train_rows & left_out) == (16, 4, set())


def test_an_ear_seen_at_two_sites_is_never_on_both_sides():
    examples = [*ears("a", 4), *ears("b", 4), Example(Path(), "wax", "b", "awax0")]
    for fold in folds_of(examples, FEW, seed=0):
        train_rows, left_out = sides(fold, examples, lambda example: example.group)
        assert not train_rows & left_out


def test_one_ear_a_class_cannot_be_split():
    with pytest.raises(UmboError, match="too few different ears"):
        folds_of(ears("a", 6, photos_an_ear=6), FEW, seed=0)


def test_four_photos_of_one_ear_count_twice_as_much_as_one_photo():
    weights = weights_by_ear([Example(Path(), "wax", "a", group) for group in "aaaab"])
    assert weights[:4].sum() / weights[4] == pytest.approx(2)
    assert weights.mean() == pytest.approx(1)


@pytest.mark.parametrize("scheme", ["held-out", "folds:5", "repeats:6", "sites"])
def test_no_scheme_puts_a_group_on_two_sides(scheme):
    examples = [one for site in "abcd" for one in ears(site, 15, photos_an_ear=3)]
    folds = folds_of(examples, Scheme.parse(scheme), seed=1)
    assert len({tuple(fold.left_out) for fold in folds}) == {"h": 1, "f": 5, "r": 6, "s": 4}[scheme[0]]
    for fold in (with_validation(fold, examples, 0.2, 0) for fold in folds):
        parts = [
            {examples[row].group for row in rows}
            for rows in (fold.train_rows(120), fold.validation_rows, fold.left_out)
        ]
        assert all(parts)
        assert sum(map(len, parts)) == 40


def test_of_five_folds_three_train_one_validates_and_one_tests():
    folds = validated_by_the_next(folds_of(ears("a", 10), Scheme("folds", 5), seed=0))
    assert {(len(fold.train_rows(20)), len(fold.validation_rows), len(fold.left_out)) for fold in folds} == {(12, 4, 4)}
    assert sorted(row for fold in folds for row in fold.validation_rows) == list(range(20))

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from umbo.research.datasets.splitting import assign_folds, hold_out, split_by_group

SHARES = (0.7, 0.2, 0.1)
CASES = st.lists(st.tuples(st.sampled_from(["wax", "tube", "normal", None]), st.integers(0, 12)))


def test_each_class_at_each_site_is_split_seventy_twenty_ten():
    cases = [(label, site) for label in ("wax", "normal") for site in "ab" for _ in range(50)]
    parts = split_by_group([label for label, _ in cases], range(200), SHARES, strata=[[case] for case in cases])
    counts = Counter(zip(cases, parts, strict=True))
    assert all(abs(counts[case, part] - 50 * SHARES[part]) <= 1 for case in cases for part in range(3))


def test_a_class_of_two_ears_is_trained_on_and_tested():
    labels, groups = ["normal"] * 40 + ["tube"] * 3, [*range(40), 40, 40, 41]
    for seed in range(20):
        assert split_by_group(labels, groups, SHARES, seed=seed)[40:].tolist() == [0, 0, 1]
        assert set(hold_out(labels, groups, 0.2, seed=seed)[40:]) == {False, True}
        assert len(set(assign_folds(labels, groups, 5, seed=seed)[40:])) == 2


def test_a_rare_class_is_in_two_folds_though_its_patients_have_a_common_one_too():
    labels, groups = ["tube"] * 9 + ["tube"] + ["normal"] * 10, [0] * 9 + [1] * 4 + [2] * 5 + [3, 4]
    assert set(assign_folds(labels, groups, 2)[:10]) == {0, 1}


def test_the_seed_alone_decides():
    first, again, other = (split_by_group(["wax"] * 40, range(40), SHARES, seed=seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_fifth_of_each_class_is_held_out():
    labels = np.repeat(np.arange(4), 180)
    assert np.bincount(labels[hold_out(labels, range(720), 0.2)]).tolist() == [36] * 4


def test_repeated_splits_hold_out_groups_of_every_size():
    groups = np.repeat(np.arange(8), np.arange(1, 9))
    held = [hold_out(["wax"] * len(groups), groups, 0.2, seed=seed) for seed in range(50)]
    assert np.any(held, axis=0).all()


def test_folds_share_out_classes_and_findings_evenly():
    labels, findings = ["wax"] * 12 + ["normal"] * 13, [["tube"] * (at % 5 == 0) for at in range(25)]
    folds = assign_folds(labels, range(25), 5, strata=findings)
    assert np.bincount(folds).tolist() == [5] * 5
    assert set(np.bincount(folds[:12])) == {2, 3}
    assert len(set(folds[::5])) >= 4


@given(CASES)
def test_no_group_is_divided_and_every_class_is_trained_on(cases):
    labels, groups = [label for label, _ in cases], [group for _, group in cases]
    splits = split_by_group(labels, groups, SHARES), hold_out(labels, groups, 0.2)
    for parts in (*splits, assign_folds(labels, groups, 3)):
        assert len(set(zip(groups, parts, strict=True))) == len(set(groups))
    for parts in splits:
        assert {label for label, part in zip(labels, parts, strict=True) if not part} == set(labels)

import hashlib
from collections import defaultdict

import cv2
import numpy as np
import pytest

from tests.pictures import blurred, clip_of, desk, exposed, load, save
from tests.research.datasets.copies import CHANGES
from tests.research.datasets.scenes import mottled, scene
from umbo.core.pipeline.predictor import Predictor
from umbo.research.datasets.cases import Case, read_cases
from umbo.research.datasets.groups import find_groups, group_cases
from umbo.research.datasets.signature import signature_of


def groups_of(folder, *pictures):
    paths = [save(np.ascontiguousarray(picture), folder / f"{at}.jpg") for at, picture in enumerate(pictures)]
    return find_groups([Case(path, None) for path in paths])


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_joins_its_original_and_no_other(tmp_path, change):
    assert groups_of(tmp_path, scene(0), scene(1), change(scene(1), np.random.default_rng(0))) == [0, 1, 1]


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_of_a_real_photo(tmp_path, ears, change):
    photos = [load(path) for path in ears.values()]
    rng = np.random.default_rng(1)
    assert groups_of(tmp_path, *photos, *(change(photo, rng) for photo in photos)) == [0, 1, 2, 0, 1, 2]


def test_poor_pictures_and_non_ears_are_grouped_too(tmp_path):
    poor = [exposed(scene(0), 0.15), blurred(scene(1), 0.015), desk()]
    assert groups_of(tmp_path, *poor, *(picture[:, ::-1] for picture in poor)) == [0, 1, 2, 0, 1, 2]


def test_blank_pictures_and_sensor_noise_join_nothing(tmp_path):
    black, white = np.zeros((300, 400, 3), np.uint8), np.full((300, 400, 3), 255, np.uint8)
    noise = np.random.default_rng(0).integers(0, 20, (2, 300, 400, 3), np.uint8)
    assert groups_of(tmp_path, black, black, white, white, *noise) == [0, 1, 2, 3, 4, 5]


def test_a_shared_caption_does_not_join_ears(tmp_path):
    def captioned(picture):
        for text, corner in (("ENT CLINIC", (110, 80)), ("2024-03-12 10:15", (60, 330))):
            cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
        return picture

    assert groups_of(tmp_path, *(captioned(mottled(seed)) for seed in range(4))) == [0, 1, 2, 3]


def test_many_close_copies_do_not_hide_a_far_one(tmp_path):
    near = [exposed(scene(0), 1 + step / 200) for step in range(15)]
    assert set(groups_of(tmp_path, *near, *(picture[60:400, 150:500][::-1] for picture in near))) == {0}


def test_a_clip_joins_its_trimmed_part_and_a_still_from_anywhere_in_it(tmp_path):
    paths = [
        clip_of(tmp_path / "whole.mp4", *((scene(seed), 0.8) for seed in range(6))),
        clip_of(tmp_path / "end.mp4", (scene(5), 0.8)),
        save(scene(2), tmp_path / "still.jpg"),
        clip_of(tmp_path / "other.mp4", (scene(9), 0.8)),
    ]
    assert find_groups([Case(path, None) for path in paths]) == [0, 0, 0, 1]


def test_patients_are_per_site_and_named_groups_hold(tmp_path):
    known = [("P1", "a", None), ("p1", "a", "x"), ("P1", "b", None), (None, "b", "x"), (None, "a", None)]
    cases = [Case(tmp_path, None, patient, site, group=group) for patient, site, group in known]
    assert group_cases(cases, [None] * 5) == [0, 0, 1, 0, 2]


def test_signatures_can_come_from_a_readers_selections(tmp_path):
    pictures = [scene(0), exposed(scene(1), 0.15), np.ascontiguousarray(scene(0)[::-1])]
    signatures = [signature_of(Predictor().select(picture)) for picture in pictures]
    assert group_cases([Case(tmp_path, None)] * 3, signatures) == [0, 1, 0]


def test_identical_photos_in_chile_share_a_group_and_classes_do_not(real_data):
    cases = read_cases(real_data / "chile/test")[::4]
    by_content = defaultdict(list)
    for case in read_cases(real_data / "chile/train"):
        by_content[hashlib.sha256(case.path.read_bytes()).digest()].append(case)
    twins = [
        (at, twin)
        for at, case in enumerate(cases)
        for twin in by_content[hashlib.sha256(case.path.read_bytes()).digest()]
    ]
    groups = find_groups([*cases, *(twin for _, twin in twins)])
    assert twins
    assert [groups[at] for at, _ in twins] == groups[len(cases) :]
    assert len({(group, case.label) for group, case in zip(groups, cases, strict=False)}) == len(set(groups))

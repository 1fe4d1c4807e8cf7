from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from umbo.training.augment import lesions
from umbo.training.augment.framing import Subject
from umbo.training.examples import Example
from umbo.training.inputs.outlines import Ellipse
from umbo.view.crop import disc
from umbo.view.regions import Region

DRUM = (Ellipse(Region.DRUM, 0.5, 0.5, 0.25, 0.25),)


def drawn(draw, seed):
    picture = np.where(disc(200, 0.5)[..., None], np.float32([0.5, 0.5, 0.5]), np.float32([0.9, 0.7, 0.6]))
    regions = np.zeros((len(Region), 200, 200), np.float32)
    regions[Region.DRUM] = disc(200, 0.5)
    return picture, draw(picture.copy(), regions, np.random.default_rng(seed)), regions


@pytest.mark.parametrize(
    ("draw", "region"),
    [(lesions.with_hole, Region.HOLE), (lesions.with_plaque, Region.PLAQUE), (lesions.with_tube, Region.TUBE)],
)
def test_a_lesion_lies_on_the_drum_and_is_marked_where_it_was_drawn(draw, region):
    for seed in range(8):
        before, after, regions = drawn(draw, seed)
        marked = regions[region] > 0.5
        assert marked.sum() > 50
        assert disc(200, 0.5)[marked].mean() > 0.9
        assert np.abs(after - before)[marked].mean() > 0.03
        assert np.abs(after - before)[~disc(200, 0.8)].max() < 0.02


def test_fluid_turns_the_drum_amber_and_swelling_hides_it():
    for seed in range(8):
        red, _, blue = drawn(lesions.with_fluid, seed)[1][disc(200, 0.5)].mean(axis=0)
        assert red > blue + 0.03
        assert drawn(lesions.with_swelling, seed)[2][Region.DRUM].sum() < 0.9 * disc(200, 0.5).sum()


def test_no_lesion_is_drawn_where_no_drum_is_in_the_field():
    picture, rng = np.full((200, 200, 3), 150, np.uint8), np.random.default_rng(0)
    in_the_corner = (Ellipse(Region.DRUM, 0.02, 0.02, 0.02, 0.02),)
    assert Subject(picture, is_ear=True, ellipses=in_the_corner).with_lesion(lesions.LESIONS[0], rng) is None
    assert Subject(picture, is_ear=True, ellipses=DRUM).with_lesion(lesions.LESIONS[0], rng) is not None


def test_lesions_go_into_outlined_normal_ears_and_are_of_classes_that_the_data_has():
    pytest.importorskip("torch")
    from umbo.training.bundled.shooting import NO_LESION, Schedule

    kinds = [("normal", DRUM), ("normal", None), ("tube", DRUM), ("wax", None)]
    examples = [
        Example(Path(f"{at}.jpg"), label, "clinic", str(at), outline) for at, (label, outline) in enumerate(kinds)
    ]
    schedule = Schedule.of(examples, 1000, seed=0)
    is_drawn = schedule.lesion != NO_LESION
    assert len(schedule.owner) == 1000
    assert set(schedule.owner[is_drawn]) == {0}
    assert Counter(np.array(schedule.labels(examples))[is_drawn]) == {"tube": 14}
    assert (Schedule.of(examples[1:], 1000, seed=0).lesion == NO_LESION).all()

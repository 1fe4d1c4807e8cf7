from itertools import permutations, product

import pytest

from tests.predictions import CLASSES, prediction, segment
from umbo.core.pipeline.ear import Ear, planned
from umbo.core.pipeline.prediction import Obstacle
from umbo.core.pipeline.reading import reading_of
from umbo.core.protocol import default_protocol
from umbo.core.tympanometry.entry import parse_entry

NORMAL, INFECTED = prediction(segment(normal=0.97)), prediction(segment(acute_otitis_media=0.97))
UNSURE, BLURRED = prediction(segment(normal=0.7)), prediction(obstacle=Obstacle.BLURRED)
SUSPECT = prediction(segment(effusion=0.5, wax=0.45))
PICTURES = [
    *(prediction(segment(**{name: share})) for name in CLASSES for share in (0.99, 0.85, 0.5)),
    *(prediction(segment(**{first: 0.56, second: 0.4})) for first, second in permutations(CLASSES, 2)),
    prediction(segment(effusion=0.48, normal=0.34, acute_otitis_media=0.12)),
    prediction(segment(normal=0.95, shows_drum=False)),
    BLURRED,
]


def patient(*pictures, age=60, trace=None):
    """Each picture comes with its side."""
    ears = [Ear("x", (), side, age_months=age, tympanogram=trace, patient="Ana") for side, _ in pictures]
    readings = [reading_of(seen, source="x", side=side, age_months=age, tympanogram=trace) for side, seen in pictures]
    return planned(ears, readings, default_protocol())


def test_only_a_read_picture_needs_nothing_and_a_flat_trace_never_makes_a_step_less_urgent():
    traces = [parse_entry(entry) for entry in ("B", "B, ECV 0.6", "B, ECV 3")]
    for seen, age in product(PICTURES, (12, 480)):
        [alone] = patient(("left", seen), age=age)
        assert (alone.next_step.action == "none") == (alone.diagnosis in ("normal", "tympanosclerosis"))
        for trace in traces:
            [fused] = patient(("left", seen), age=age, trace=trace)
            assert fused.next_step.action in ("clinician", "repeat", "recheck")
            assert fused.next_step.urgency <= alone.next_step.urgency, (alone.reason, fused.reason)


@pytest.mark.parametrize(
    ("right", "left", "own", "overall"),
    [
        ([NORMAL], [NORMAL], ["none", "none"], "normal"),
        ([NORMAL], [], ["none"], "drum_not_seen"),
        ([INFECTED], [NORMAL], ["clinician", "none"], "possible_infection"),
        ([INFECTED], [INFECTED], ["clinician", "clinician"], "acute_otitis_media_prompt"),
        ([BLURRED, NORMAL], [NORMAL], ["repeat", "none", "none"], "normal"),
        ([BLURRED, UNSURE], [NORMAL], ["clinician", "clinician", "none"], "two_failed_tries"),
        ([SUSPECT, NORMAL], [NORMAL], ["clinician", "none", "none"], "looks_abnormal"),
    ],
)
def test_a_toddlers_ears_and_tries_count_together(right, left, own, overall):
    readings = patient(*(("right", seen) for seen in right), *(("left", seen) for seen in left), age=12)
    assert [reading.next_step.action for reading in readings] == own
    assert {reading.patient_step.rule for reading in readings} == {overall}

import numpy as np
import pytest

from benchmarks.tympanometry import scores, survey
from tests.curves import PRESSURES, bell
from umbo.core.tympanometry.curve import type_curve
from umbo.core.tympanometry.tympanogram import SURVEY, TEXTBOOK, Tympanogram, TympanogramError

SHUFFLED = np.random.default_rng(0).permutation(PRESSURES)
UNEVEN = np.sort(np.random.default_rng(0).uniform(-300, 200, 200))


@pytest.mark.parametrize("pressures", [PRESSURES, PRESSURES[::-1], SHUFFLED, UNEVEN, np.arange(-600.0, 400)])
def test_the_numbers_are_those_that_the_curve_was_made_with(pressures):
    trace = type_curve(*bell(-40, 0.8, width_dapa=100, ecv_ml=1.1, pressures=pressures))
    assert trace.type == "A"
    assert (trace.peak_pressure_dapa, trace.width_dapa) == pytest.approx((-40, 100), abs=4)
    assert (trace.peak_compliance_ml, trace.ecv_ml) == pytest.approx((0.8, 1.1), abs=0.01)
    assert Tympanogram.model_validate_json(trace.model_dump_json()) == trace


@pytest.mark.parametrize(
    ("peak", "height", "by_survey", "by_textbook"),
    [
        (0, 0.15, "As", "As"),
        (0, 0.25, "A", "As"),
        (0, 2.0, "A", "Ad"),
        (0, 3.0, "Ad", "Ad"),
        (-120, 0.6, "A", "C"),
        (-340, 0.6, "C", "C"),
        (-420, 0.8, "C", "C"),
        (0, 0, "B", "B"),
    ],
)
def test_the_type_follows_the_named_cutoffs(peak, height, by_survey, by_textbook):
    types = [type_curve(*bell(peak, height), cutoffs=cutoffs).type for cutoffs in (SURVEY, TEXTBOOK)]
    assert types == [by_survey, by_textbook]


@pytest.mark.parametrize("ecv_ml", [0.2, 0.6, 2.5, 5.0])
def test_a_flat_trace_has_a_volume_and_no_peak(ecv_ml):
    trace = type_curve(*bell(0, 0, ecv_ml=ecv_ml))
    assert (trace.type, trace.ecv_ml, trace.peak_pressure_dapa) == ("B", ecv_ml, None)


def test_a_compensated_curve_is_typed_without_a_volume():
    trace = type_curve(*bell(ecv_ml=0))
    assert (trace.type, trace.ecv_ml, trace.peak_compliance_ml) == ("A", None, 0.8)


def test_the_pumps_ramps_are_left_out():
    pressures, admittances = bell()
    up, back = np.arange(0.0, 200, 10), np.arange(-390.0, 0, 10)
    trace = type_curve(np.r_[up, pressures, back], np.r_[up * 0 + 3, admittances, back * 0 + 3])
    assert (trace.type, trace.peak_compliance_ml) == ("A", 0.8)


@pytest.mark.parametrize(
    ("curve", "cause"),
    [
        ((PRESSURES, 2 + np.random.default_rng(0).normal(0, 0.4, len(PRESSURES))), "noisy"),
        ((PRESSURES, 2 + PRESSURES / 400), "leak"),
        ((PRESSURES, 2 - PRESSURES / 400), "leak"),
        (bell(pressures=PRESSURES[PRESSURES > -60]), "covers only"),
        (bell(pressures=PRESSURES[abs(PRESSURES) > 80]), "gap"),
        (bell(pressures=PRESSURES[::20]), "too few"),
        (bell(pressures=np.r_[PRESSURES, PRESSURES[::-1]]), "more than once"),
        (bell(0, 0, ecv_ml=0), "zero"),
    ],
)
def test_a_faulty_recording_is_untypeable(curve, cause):
    trace = type_curve(*curve)
    assert (trace.type, trace.ecv_ml) == (None, None)
    assert cause in trace.remark


@pytest.mark.parametrize(
    ("curve", "cause"),
    [
        ((PRESSURES * 10, bell()[1]), "impossible for the pressure"),
        ((PRESSURES / 100, bell()[1]), "Convert it to daPa"),
        ((PRESSURES, bell()[1] * 1000), "impossible for the admittance"),
        ((PRESSURES, PRESSURES * np.nan), "impossible"),
        (bell()[::-1], "order of the columns"),
        (([], []), "no row has both"),
    ],
)
def test_other_units_are_refused(curve, cause):
    with pytest.raises(TympanogramError, match=cause):
        type_curve(*curve)


def test_typing_agrees_with_audiologists_on_people_held_out(real_data):
    cases = survey(held_out=True, data=real_data)
    answers = np.array([str(type_curve(case.pressure, case.admittance).type or "untyped") for case in cases])
    balanced, plain, flagged = scores(np.array([case.type for case in cases]), answers)[:3]
    assert balanced >= 0.88
    assert plain >= 0.96
    assert flagged >= 0.5

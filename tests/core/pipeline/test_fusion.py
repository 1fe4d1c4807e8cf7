"""Both rules, over the whole table of picture, trace and age."""

import re
from itertools import permutations, product

import pytest

from tests.predictions import CLASSES, prediction, segment
from umbo.core.pipeline.decision import Rule
from umbo.core.pipeline.prediction import Obstacle
from umbo.core.pipeline.reading import Reading, reading_of
from umbo.core.tympanometry.agreement import tympanometry_decision
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.meaning import interpret
from umbo.research.evaluation.cases import Predicted
from umbo.research.evaluation.fusion import fused_answer
from umbo.vocabulary import title_of

PICTURES = [
    *(prediction(segment(**{name: share})) for name in CLASSES for share in (0.99, 0.85, 0.5)),
    *(prediction(segment(**{first: 0.56, second: 0.4})) for first, second in permutations(CLASSES, 2)),
    prediction(segment(normal=0.95, shows_drum=False)),
    prediction(segment(normal=0.85, effusion=0.14, least_normal=0.1)),
    *(prediction(segment(normal=0.95), segment(start_s=9, **{name: 0.95})) for name in ("normal", "effusion")),
    *(prediction(obstacle=obstacle) for obstacle in (Obstacle.BLURRED, Obstacle.NOT_AN_EAR)),
]
ENTRIES = ["A", "As", "Ad", "A, ECV 3", "C", "open", "no seal", "A, 1000 Hz", "B"]
ENTRIES += [f"B, ECV {ecv}" for ecv in (0.2, 0.7, 1.5, 2.0, 2.1, 3.0)]
AGES = (None, 5.9, 6, 120, 480)
SERIOUS = {"acute_otitis_media", "chronic_otitis_media"}


@pytest.fixture(scope="module")
def table():
    """The reading of the picture alone, and the reading with a trace."""
    traces = list(map(parse_entry, ENTRIES))
    return [
        (alone, reading_of(seen, source="x", age_months=age, tympanogram=trace))
        for seen in PICTURES
        for alone in [reading_of(seen, source="x")]
        for trace, age in product(traces, AGES)
    ]


def is_used(reading):
    return reading.tympanogram.type is not None and reading.age_months != 5.9


def where(table, holds):
    rows = [(alone, fused) for alone, fused in table if holds(alone, fused)]
    assert rows
    return rows


def test_a_trace_makes_normal_only_of_a_drum_that_looks_normal_at_a_known_age(table):
    for alone, fused in where(table, lambda alone, fused: fused.diagnosis == "normal" != alone.diagnosis):
        assert alone.candidates == ("normal", "effusion")
        assert not alone.abnormal
        assert not alone.stays
        assert alone.reason.startswith("No single")
        assert fused.tympanogram.type == "A"
        assert fused.age_months >= 6


def test_a_flat_or_negative_trace_is_never_normal(table):
    for _, fused in where(table, lambda _, fused: is_used(fused) and fused.tympanogram.type in ("B", "C", "open")):
        assert fused.abnormal is not False
        assert (fused.candidates or [None])[0] != "normal"


def test_what_looks_abnormal_stays_so_and_no_candidate_that_matters_is_lost(table):
    for alone, fused in where(table, lambda alone, _: alone.candidates):
        assert fused.abnormal or not alone.abnormal
        assert (fused.abnormal is False) == (fused.diagnosis == "normal")
        assert SERIOUS & set(alone.candidates) <= set(fused.candidates)
        assert fused.probabilities == alone.probabilities
        assert fused.diagnosis in (None, fused.candidates[0])


def test_a_diagnosis_is_kept_or_withheld_but_never_swapped(table):
    for alone, fused in where(table, lambda alone, _: alone.diagnosis):
        assert fused.diagnosis == alone.diagnosis or (fused.diagnosis, fused.fusion.agreement) == (None, "conflict")


def test_a_trace_settles_only_what_the_picture_held_likely_and_never_an_infection(table):
    for alone, fused in where(table, lambda alone, fused: fused.diagnosis and not alone.diagnosis):
        assert fused.diagnosis in {"normal", "effusion", "chronic_otitis_media"} & set(alone.candidates)
        assert "acute_otitis_media" not in alone.candidates


def test_a_harmless_finding_is_not_read_over_a_possible_hole(table):
    for _, fused in where(table, lambda _, fused: fused.diagnosis in ("wax", "tympanosclerosis")):
        assert not SERIOUS & set(fused.candidates)
        assert "tube" not in fused.tympanogram.suggests


def test_the_reason_lists_the_candidates_that_are_left_after_fusion(table):
    for _, fused in where(table, lambda alone, fused: alone.candidates and is_used(fused)):
        others = "; ".join(title_of(name) for name in fused.candidates if name != fused.diagnosis)
        expected = [("Also" if fused.diagnosis else "Still", others)] if others else []
        assert re.findall(r"(Still|Also) possible: ([^.]*)\.", fused.reason) == expected


@pytest.mark.parametrize("fluid", ["effusion", "acute_otitis_media"])
@pytest.mark.parametrize("age", [None, 24])
@pytest.mark.parametrize(
    "entry", ["SA 0.1, TPP -60, TW 350, ECV 0.6", "As", "SA 0.25, TPP 0", "SA 0.6, TPP 0, TW 250", "A +150 daPa"]
)
def test_only_a_clear_peak_speaks_against_fluid(fluid, age, entry):
    def fused(entry, **shares):
        return reading_of(prediction(segment(**shares)), source="x", age_months=age, tympanogram=parse_entry(entry))

    reading = fused(entry, **{fluid: 0.95})
    assert (reading.diagnosis, reading.fusion.agreement) == (fluid, "neutral")
    assert "unlikely" not in reading.reason
    assert fused(entry, normal=0.55, effusion=0.4).diagnosis is None
    assert fused(entry, chronic_otitis_media=0.95).fusion.agreement == "conflict"
    assert fused("SA 0.6, TPP 0, TW 100", **{fluid: 0.95}).fusion.agreement == "conflict"


def test_a_conflict_is_said_in_words(table):
    for _, fused in where(table, lambda _, fused: fused.fusion.agreement == "conflict"):
        assert "conflict" in fused.reason


def test_an_unusable_trace_or_picture_changes_nothing_but_the_reason(table):
    answer = {"status", "diagnosis", "candidates", "abnormal"}
    for alone, fused in where(table, lambda alone, fused: not is_used(fused) or not alone.probabilities):
        assert fused.model_dump(include=answer) == alone.model_dump(include=answer)
        assert fused.fusion.agreement is None
        assert "six months" in fused.reason or fused.age_months != 5.9 or fused.tympanogram.probe_hz == 1000


def test_a_fused_reading_goes_to_and_from_json(table):
    for _, fused in table[::97]:
        assert Reading.model_validate_json(fused.to_json()) == fused


@pytest.mark.parametrize(
    ("shares", "entry", "years", "diagnosis", "agreement"),
    [
        ({"acute_otitis_media": 0.7}, "B, ECV 0.6", 2, "acute_otitis_media", "agree"),
        ({"acute_otitis_media": 0.99}, "A", 2, None, "conflict"),
        ({"otitis_externa": 0.7}, "A", 40, "otitis_externa", "neutral"),
        ({"wax": 0.7}, "A", 40, "wax", "neutral"),
        ({"wax": 0.95}, "B, ECV 0.2", 40, "wax", "agree"),
        ({"wax": 0.95}, "B, ECV 3", 40, None, "conflict"),
        ({"tube": 0.7}, "B, ECV 3", 4, "tube", "agree"),
        ({"tube": 0.7}, "B, ECV 0.6", 4, "tube", "conflict"),
        ({"chronic_otitis_media": 0.95}, "A", 40, None, "conflict"),
        ({"normal": 0.99}, "C", 40, None, "conflict"),
        ({"normal": 0.99}, "A", None, "normal", "neutral"),
        ({"normal": 0.55, "effusion": 0.4}, "A", 4, "normal", "agree"),
        ({"normal": 0.55, "effusion": 0.4}, "B, ECV 0.6", 4, "effusion", "conflict"),
        ({"normal": 0.4, "effusion": 0.55}, "A", 4, None, "conflict"),
        ({"effusion": 0.5, "acute_otitis_media": 0.4}, "B, ECV 0.6", 4, None, "agree"),
        ({"effusion": 0.5, "chronic_otitis_media": 0.45}, "B, ECV 1.5", 4, "chronic_otitis_media", "conflict"),
        ({"effusion": 0.5, "chronic_otitis_media": 0.45}, "B, ECV 1.5", None, None, "agree"),
        ({"effusion": 0.5, "chronic_otitis_media": 0.45}, "open", 40, None, "conflict"),
    ],
)
def test_cases_from_the_clinic(shares, entry, years, diagnosis, agreement):
    seen = prediction(segment(**shares))
    reading = reading_of(seen, source="x", age_months=years and years * 12, tympanogram=parse_entry(entry))
    assert (reading.diagnosis, reading.fusion.agreement) == (diagnosis, agreement)


PRINTED = {
    **dict.fromkeys(("A", "As", "Ad", "A, ECV 3"), "normal"),
    **dict.fromkeys(("B, ECV 0.2", "B, ECV 0.7", "B, ECV 1.5", "B, ECV 2.0"), "effusion"),
    **dict.fromkeys(("B, ECV 2.1", "B, ECV 3.0", "open"), "perforation"),
    "C": "retraction",
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_algorithm_1_is_as_printed(entry):
    trace = parse_entry(entry)
    assert tympanometry_decision(trace) == PRINTED.get(entry)
    for name, share, age in product(CLASSES, (0.5, 0.899, 0.9, 0.99), AGES):
        seen = prediction(segment(**{name: share}))
        reading = reading_of(seen, source="x", age_months=age, tympanogram=trace, rule=Rule.LU_2026)
        kept = share >= 0.9 or name in ("tube", "tympanosclerosis")
        assert reading.diagnosis == (name if kept else PRINTED.get(entry, name))
        assert reading.reason.startswith("Research only")


@pytest.mark.parametrize("rule", Rule)
def test_the_threshold_is_the_confidence_under_which_a_trace_decides(rule):
    seen = prediction(segment(classes=("effusion", "perforation"), effusion=0.55, perforation=0.45))
    answer, trace = Predicted(prediction=seen), interpret(parse_entry("B, ECV 3"), 480)
    answers = [fused_answer(answer, trace, rule, threshold).predicted for threshold in (0.5, 0.55, 0.6, 1)]
    assert answers == ["effusion", "effusion", "perforation", "perforation"]


def test_a_model_without_normal_leaves_abnormal_open():
    seen = prediction(segment(classes=("no_aom", "acute_otitis_media"), no_aom=0.9))
    reading = reading_of(seen, source="x", age_months=24, tympanogram=parse_entry("B, ECV 0.6"))
    assert (reading.diagnosis, reading.abnormal) == ("no_aom", None)

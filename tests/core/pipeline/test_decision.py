import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import umbo
from tests.predictions import CLASSES, prediction, segment
from umbo.core.imaging.crop import Region
from umbo.core.model.card import Thresholds
from umbo.core.pipeline.outline import lesions_in
from umbo.core.pipeline.prediction import Obstacle, Prediction
from umbo.core.pipeline.reading import reading_of
from umbo.core.tympanometry.entry import parse_entry
from umbo.vocabulary import HARMLESS


def read(*segments, **more):
    return reading_of(prediction(*segments, **more), source="ear")


def test_normal_needs_stronger_prediction_than_a_disease():
    assert read(segment(effusion=0.7)).diagnosis == "effusion"
    doubtful = read(segment(normal=0.7))
    assert (doubtful.status, doubtful.diagnosis, doubtful.abnormal) == ("uncertain", None, None)
    assert read(segment(normal=0.9)).abnormal is False


def test_nothing_is_said_of_a_drum_that_is_not_in_view():
    findings = {"position": {"bulging": 0.9, "neutral": 0.1}}
    seen, hidden = (read(segment(wax=0.95, findings=findings, shows_drum=shows)) for shows in (True, False))
    assert (seen.drum_features["position"].answer, hidden.drum_features) == ("bulging", None)


@pytest.mark.parametrize("lacking", ["shows_drum", "shows_whole_drum"])
def test_a_glimpse_of_the_drum_is_never_normal(lacking):
    reading = read(segment(normal=0.99).model_copy(update={lacking: False}))
    assert (reading.status, reading.abnormal) == ("uncertain", None)
    assert "Too little of the drum" in reading.reason


@pytest.mark.parametrize(("region", "lesion"), [(Region.HOLE, "hole"), (Region.PLAQUE, "plaque")])
def test_a_lesion_that_stands_out_in_the_maps_stops_a_normal_reading_whatever_the_trace(region, lesion):
    plain, marked = np.full((2, len(Region), 14, 14), 0.1)
    plain[Region.DRUM] = marked[Region.DRUM] = marked[region, 3, 9] = 0.9
    assert lesions_in([plain]) == lesions_in([marked, plain, plain]) == ()
    seen = segment(normal=0.99).model_copy(update={"mapped": lesions_in([marked])})
    assert f"may be a {lesion}" in read(seen).reason
    with_trace = reading_of(prediction(seen), source="ear", age_months=480, tympanogram=parse_entry("A"))
    assert read(seen).status == with_trace.status == "uncertain"


def test_one_diseased_looking_frame_stops_a_normal_reading():
    assert read(segment(normal=0.9, least_normal=0.1)).status == "uncertain"


@pytest.mark.parametrize("harmless", ["wax", "tympanosclerosis"])
@pytest.mark.parametrize("serious", ["acute_otitis_media", "chronic_otitis_media"])
def test_a_harmless_finding_does_not_hide_a_serious_one(harmless, serious):
    reading = read(segment(**{harmless: 0.75, serious: 0.2}))
    assert (reading.status, reading.abnormal, reading.candidates) == ("uncertain", True, (harmless, serious))


def test_a_second_likely_condition_is_shown_beside_the_diagnosis():
    reading = read(segment(acute_otitis_media=0.7, effusion=0.25))
    assert reading.candidates == ("acute_otitis_media", "effusion")
    assert "Also possible: effusion" in reading.reason


def test_wax_says_that_the_drum_was_not_examined():
    assert "has not been examined" in read(segment(wax=0.95)).reason


def test_an_unreliable_class_is_only_ever_a_candidate():
    reading = read(segment(tube=0.99), thresholds=Thresholds(by_class={"tube": 1}))
    assert (reading.status, reading.candidates[0], reading.abnormal) == ("uncertain", "tube", True)


def test_a_reading_names_what_its_model_cannot_see():
    assert "cholesteatoma, retraction" in read(segment(wax=0.95)).not_assessed
    assert "perforation" not in read(segment(wax=0.95)).not_assessed
    assert "perforation" in read(segment(classes=("normal", "wax"), wax=0.95)).not_assessed


def test_a_model_without_normal_does_not_say_whether_an_ear_is_abnormal():
    reading = read(segment(classes=("acute_otitis_media", "no_aom"), no_aom=0.9))
    assert (reading.diagnosis, reading.abnormal) == ("no_aom", None)


def test_two_stays_that_differ_are_not_pooled():
    reading = read(segment(normal=0.95, start_s=6), segment(wax=0.9))
    assert (reading.status, reading.abnormal, reading.candidates) == ("uncertain", True, ("normal", "wax"))
    assert "0:00-0:02 wax; 0:06-0:08 normal" in reading.reason


def test_two_stays_that_agree_are_read_and_say_so():
    reading = read(segment(wax=0.9), segment(wax=0.8, start_s=6))
    assert reading.diagnosis == "wax"
    assert "both ears" in reading.reason


def test_stays_that_were_not_read_leave_the_clip_uncertain():
    assert read(segment(normal=0.95), segment(normal=0.95), segments_dropped=1).status == "uncertain"


@pytest.mark.parametrize("obstacle", Obstacle)
def test_a_refusal_has_no_diagnosis_and_never_says_to_go_deeper(obstacle):
    reading = read(obstacle=obstacle)
    assert reading.status == ("not_an_ear" if obstacle is Obstacle.NOT_AN_EAR else "retake")
    assert (reading.diagnosis, reading.probabilities, reading.frames_used) == (None, None, 0)
    assert not {"deeper", "closer"} & set(reading.reason.lower().split())


@given(st.lists(st.floats(0.01, 1), min_size=8, max_size=8), st.booleans())
def test_any_prediction_gives_a_consistent_reading_also_after_storage(weights, shows_drum):
    total = sum(weight**6 for weight in weights)
    seen = prediction(
        segment(shows_drum=shows_drum, **{c: w**6 / total for c, w in zip(CLASSES, weights, strict=True)})
    )
    reading = reading_of(seen, source="ear")
    shares = [reading.probabilities[candidate] for candidate in reading.candidates]
    assert shares == sorted(shares, reverse=True)
    assert reading.diagnosis == (reading.candidates[0] if reading.status == "read" else None)
    assert (reading.abnormal is False) == (reading.diagnosis == "normal")
    assert reading_of(Prediction.model_validate_json(seen.model_dump_json()), source="ear") == reading


@pytest.mark.parametrize(("drum_seen", "coverage", "diagnosis"), [(0.1, 0.02, "wax"), (0.6, 0.2, None)])
def test_wax_is_said_to_block_the_view_only_when_it_does(drum_seen, coverage, diagnosis):
    seen = segment(wax=0.95)
    scores = seen.scores.model_copy(update={"drum_seen": drum_seen, "coverage": coverage})
    reading = reading_of(prediction(seen.model_copy(update={"scores": scores})), source="ear")
    assert (reading.diagnosis, "blocks the view" in reading.reason) == (diagnosis, diagnosis == "wax")


@pytest.mark.parametrize("name", ["d57.jpg", "a12.jpg"])
def test_a_suspected_hole_is_a_candidate_and_is_outlined(real_data, name):
    reading = umbo.analyze(real_data / "other-cameras" / name)
    assert "hole" in reading.reason
    assert reading.outline.condition == "chronic_otitis_media"
    assert "chronic_otitis_media" in reading.candidates


@pytest.mark.parametrize(
    ("shares", "group"),
    [
        ({"effusion": 0.5, "acute_otitis_media": 0.47}, "middle_ear_fluid"),
        ({"tube": 0.5, "chronic_otitis_media": 0.47}, "drum_opening"),
        ({"wax": 0.5, "otitis_externa": 0.47}, "canal_problem"),
        ({"effusion": 0.5, "acute_otitis_media": 0.4}, None),
        ({"effusion": 0.5, "normal": 0.47}, None),
    ],
)
def test_an_uncertain_ear_is_given_the_group_of_its_likely_conditions(shares, group):
    reading = read(segment(**shares))
    assert (reading.status, reading.diagnosis, reading.group) == ("uncertain", None, group)
    assert ("Uncertain" in reading.headline, "No single diagnosis" in reading.reason) == (not group, not group)


def test_no_group_is_named_against_the_trace_or_for_two_ears():
    fluid = segment(effusion=0.5, acute_otitis_media=0.47)
    assert read(fluid, segment(normal=0.99, start_s=5)).group is None
    flat, peaked = (
        reading_of(prediction(fluid), source="ear", age_months=480, tympanogram=parse_entry(entry))
        for entry in ("B, ECV 1.0", "A, peak 0 daPa, compliance 0.9")
    )
    assert (flat.group, peaked.group) == ("middle_ear_fluid", None)


@pytest.mark.parametrize(
    ("likeliest", "is_held_back"), [("normal", True), ("wax", True), ("tympanosclerosis", True), ("tube", False)]
)
def test_an_unfamiliar_ear_is_not_called_harmless_whatever_the_trace(likeliest, is_held_back):
    strange = segment(**{likeliest: 0.99}).model_copy(update={"familiarity": 0.2})
    seen = prediction(strange, thresholds=Thresholds(familiar=dict.fromkeys(HARMLESS, 0.3)))
    reading = reading_of(seen, source="ear", age_months=480, tympanogram=parse_entry("A"))
    assert (reading.diagnosis is None, "looks unlike" in reading.reason) == (is_held_back, is_held_back)
    assert read(strange, thresholds=Thresholds(familiar=dict.fromkeys(HARMLESS, 0.1))).diagnosis == likeliest


def test_an_uncertain_ears_candidates_are_those_that_add_up_to_the_models_level():
    unsure = segment(effusion=0.46, normal=0.4, tube=0.08, wax=0.04)
    assert read(unsure).candidates == ("effusion", "normal")
    assert read(unsure, thresholds=Thresholds(candidates=0.9)).candidates == ("effusion", "normal", "tube")

import re

import pytest

from umbo.errors import UmboError
from umbo.research.evaluation.run import evaluate

HEADER = "label,prob_normal,prob_csom"


def test_refusals_and_lacking_classes_are_wrong_and_unlabelled_rows_are_apart(evaluated):
    results = evaluated(
        f"case,{HEADER}",
        *("a,Normal,.9,.1", "b,perforation,.2,.8", "c,normal,,", "d,None,.7,.3", "e,,.5,.5", "f,NA,.5,.5"),
    )
    assert (results.n, results.correct, results.left_out.unlabelled) == (4, 2, 2)
    assert results.unknown_classes == {"none": ["d"]}
    assert results.confusion.no_answer == [1, 0, 0]
    assert results.auroc["normal"].value == 0.5  # the refused normal ear ranks last
    assert results.macro_auroc_without_refusals.value == 1
    assert results.symmetry.n == results.calibration.n == 3


def test_only_the_test_split_counts(evaluated):
    results = evaluated("label,predicted,Set", "wax,wax,train", "wax,normal,Test", "wax,wax,")
    assert (results.n, results.correct, results.left_out.other_splits) == (1, 0, 2)


def test_an_uncertain_case_scores_by_its_top_class_but_is_no_firm_answer(evaluated):
    results = evaluated(
        f"{HEADER},predicted,status",
        *("normal,.6,.4,uncertain,", "csom,.6,.4,,uncertain", "csom,.9,.1,,read", "normal,,,retake,"),
        "csom,.6,.4,csom,",
    )
    assert (results.correct, results.answered.n, results.answered.statuses["retake"]) == (2, 2, 1)
    assert (results.called_normal.diseased, results.called_normal.n, results.called_normal.firmly) == (3, 2, 1)
    assert [mistake.case for mistake in results.worst_mistakes] == ["row 4", "row 3"]


def test_a_model_without_normal_misses_nothing_as_normal(evaluated):
    results = evaluated("label,prob_aom,prob_no_aom", "AOM,.2,.8", "No AOM,.1,.9")
    assert (results.correct, results.called_normal) == (1, None)


def test_one_patients_ears_are_one_group(evaluated):
    rows = [f"wax,{'wax' if patient < 10 else 'normal'},P{patient}" for patient in range(20)]
    once, repeated = (evaluated("label,predicted,patient", *rows * count) for count in (1, 10))
    assert (repeated.n, repeated.method.groups) == (200, 20)
    assert repeated.accuracy.low == pytest.approx(once.accuracy.low, abs=0.05)
    uneven = evaluated("label,predicted,patient", *rows, *rows[:10] * 8)
    assert (uneven.accuracy.value, uneven.one_ear_per_patient.mean) == (0.9, 0.5)


def test_subgroups(evaluated):
    found = evaluated(
        "label,predicted,site,width,height,duration_s",
        *("wax,wax,Oslo,640,480,0", "wax,normal,oslo,1920,1080,5", "wax,wax,Lima,479,800,4.9", "wax,wax,,,,"),
    ).subgroups
    scores = {kind: {band: one.accuracy.value for band, one in bands.items()} for kind, bands in found.items()}
    assert scores == {
        "site": {"Lima": 1, "Oslo": 0.5, "unknown": 1},
        "resolution": {"240 to under 480 px": 1, "480 to under 720 px": 1, "1080 px or more": 0, "unknown": 1},
        "clip_length": {"photo": 1, "under 5 s": 1, "5 to under 15 s": 0, "unknown": 1},
    }


def test_findings_and_features_are_scored_where_they_are_labelled(evaluated):
    found = evaluated(
        "label,predicted,hole,hole_prob,red,red_predicted,colour,colour_prob_none,colour_prob_pink/grey",
        "wax,wax,Yes,.9,1,true,None,.8,.2",
        "wax,wax,yes,.4,,false,Pink/grey,.3,.7",
        "wax,wax,no,.1,0,true,,.3,.7",
        "wax,wax,,.9,0,false,none,.3,.7",
    ).findings
    assert {name: (one.correct, one.n) for name, one in found.each.items()} == dict.fromkeys(found.each, (2, 3))
    assert (found.yes_or_no, found.each["hole"].auroc["yes"].value) == (["hole", "red"], 1)
    assert (found.macro_of_yes.sensitivity.value, found.macro_of_yes.specificity.value) == (0.75, 0.75)


def test_scores_that_do_not_sum_to_one_rank_but_have_no_calibration(evaluated):
    results = evaluated(HEADER, "normal,.9,.6", "csom,.2,.7")
    assert (results.macro_auroc.value, results.calibration) == (1, None)


def test_a_second_table_is_matched_by_case(table):
    first = table(f"case,{HEADER}", "a,normal,.9,.1", "b,normal,.4,.6", "c,csom,.6,.4", "d,csom,.1,.9")
    second = table(
        "case,label,prob_perforation,prob_normal",
        *("d,csom,.9,.1", "c,csom,.8,.2", "b,normal,.3,.7", "a,normal,.2,.8"),
        name="second.csv",
    )
    found = evaluate(predictions=first, compare=second).comparison
    assert (found.only_first_right, found.only_second_right, found.accuracy_difference.value) == (0, 2, 0.5)
    area = found.auroc["chronic_otitis_media"]
    # By hand: placements differ by 0 and 1/2 on each side, so the variance is 1/8 and z is 0.7071.
    assert (area.difference.value, area.delong_p, area.bonferroni_p) == pytest.approx((0.25, 0.4795, 0.959), abs=1e-4)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (["a,wax,wax"], "it has 1 labelled cases"),
        (["a,wax,wax", "c,normal,wax"], 'row 3: the case "b" is not among'),
        (["a,wax,wax", "b,wax,wax"], 'row 3: the label is "wax", but "normal"'),
        (["b,wax,wax", "b,wax,wax"], 'row 3: the case "b" is also in row 2'),
    ],
)
def test_tables_of_other_cases_are_not_compared(table, second, message):
    first = table("case,label,predicted", "a,wax,wax", "b,normal,wax")
    with pytest.raises(UmboError, match=message):
        evaluate(predictions=first, compare=table("case,label,predicted", *second, name="second.csv"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["truth,predicted", "wax,wax"], 'missing the column "label"'),
        (["label,guess", "wax,wax"], 'missing the column "predicted"'),
        (["label,predicted", ",wax"], "no labelled case"),
        (["label,prob_aom", "aom,.4"], '"prob_aom" is the only probability'),
        (["label,prob_wax,prob_cerumen", "wax,.4,.6"], "both mean wax"),
        ([HEADER, "normal,.5,.5", "normal,90,10"], 'row 3: prob_normal "90" is no probability'),
        ([HEADER, "normal,.5,"], "row 2: prob_csom has no value"),
        ([HEADER, "normal,high,.1"], 'row 2: prob_normal "high" is not a number'),
        ([HEADER, "2,.9,.1"], 'row 2: the label "2" is a number'),
        ([f"{HEADER},status", "wax,.9,.1,read", "wax,.9,.1,red"], 'row 3: the status "red"'),
        ([f"{HEADER},split", "wax,.9,.1,tset"], 'row 2: the split "tset"'),
        ([f"{HEADER},tympanogram,age", "wax,.9,.1,A,4"], 'row 2: The age "4" has no unit'),
        (["label,predicted", *(f"note {at},wax" for at in range(200))], "the limit is 100"),
        (["label,predicted", *(f"wax,note {at}" for at in range(200))], "name 200 classes"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(evaluated, lines, message):
    with pytest.raises(UmboError, match=re.escape(message)):
        evaluated(*lines)

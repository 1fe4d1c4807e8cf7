import pytest

ROWS = (
    "label,prob_normal,prob_effusion,prob_aom,tympanogram,age",
    "effusion,.72,.28,0,B ECV 0.8,30y",  # the trace puts it right
    "aom,.05,.13,.82,B ECV 0.8,3y",  # the printed rule turns this into effusion
    "normal,.97,.03,0,A,30y",
    "normal,.97,.03,0,no seal,30y",
    "normal,.1,.9,0,,",
)


def test_picture_trace_and_both_are_compared_on_the_paired_cases(evaluated):
    results = evaluated(*ROWS)
    fusion = results.fusion
    assert (results.correct, fusion.n, fusion.without_tympanogram, fusion.unusable_traces) == (3, 4, 1, 1)
    assert (fusion.picture_only.accuracy.value, fusion.tympanogram_only.accuracy.value) == (0.75, 0.5)
    changes = {rule: (one.corrected, one.spoiled, one.gain.value) for rule, one in fusion.fused.items()}
    assert changes == {"safe": (1, 0, 0.25), "lu-2026": (1, 1, 0)}


def test_the_printed_rule_acts_on_each_case_from_its_confidence_up(evaluated):
    sweep = evaluated(*ROWS).fusion.fused["lu-2026"].sweep
    assert [point.threshold for point in sweep] == pytest.approx([0.5 + 0.05 * step for step in range(11)])
    assert [point.gain.value for point in sweep] == [0] * 5 + [0.25] * 2 + [0] * 4


def test_nothing_is_fused_without_probabilities(evaluated):
    fusion = evaluated("label,predicted,tympanogram", "normal,wax,A").fusion
    assert (fusion.tympanogram_only.accuracy.value, fusion.fused) == (1, {})

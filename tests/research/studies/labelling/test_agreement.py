import pytest

from umbo.research.studies.labelling.consensus import agreement_of


def test_each_question_has_its_own_kappa():
    # Two by two: 20 and 15 agree, 5 and 10 do not. Chance gives 0.5, so kappa is (0.7 - 0.5) / 0.5.
    said = [("wax", "wax")] * 20 + [("wax", "normal")] * 5 + [("normal", "wax")] * 10 + [("normal", "normal")] * 15
    items = [{3: {"diagnosis": a, "tube": "no", "colour": "red"}, 8: {"diagnosis": b, "tube": "no"}} for a, b in said]
    found = agreement_of(items, range(50), ["diagnosis", "tube", "colour"])
    assert found.questions["diagnosis"].estimate.value == pytest.approx(0.4)
    assert found.questions["diagnosis"].agreement == pytest.approx(0.7)
    assert (found.questions["tube"].agreement, found.questions["colour"]) == (1, None)
    assert found.pairs == {(3, 8): found.questions["diagnosis"]}
    assert found.confusions == [(("normal", "wax"), 15)]


def test_no_answers_give_no_figures():
    assert agreement_of([], [], ["diagnosis"]).questions == {"diagnosis": None}

"""Every scorer marks a pair of an answer and a label as the clinic would."""

import numpy as np
import pytest

from umbo.core.model.card import Thresholds
from umbo.core.pipeline.prediction import Prediction
from umbo.io.tables import write_table
from umbo.research import adaptation
from umbo.research.calibration import HeldOutLogits
from umbo.research.evaluation.run import evaluate
from umbo.research.studies.practice.decks import DeckCase, ModelMark, Role, mark_model
from umbo.research.studies.practice.progress import Attempt
from umbo.research.studies.report.run import study_report
from umbo.research.studies.sets import ModelAnswer
from umbo.vocabulary import right_answer

AOM, COM, FLUID = "acute_otitis_media", "chronic_otitis_media", "middle_ear_fluid"
FINE = ("normal", "wax", "effusion", AOM, COM)
# The model's classes, and its cases as (answer, label, is right).
STUDIES = {
    "holes": (FINE, [(COM, "perforation", True), (COM, COM, True), ("wax", "perforation", False), (COM, "wax", False)]),
    "both holes": ((*FINE, "perforation"), [("perforation", COM, True), (COM, "perforation", True), (COM, AOM, False)]),
    "fluid": (FINE, [("effusion", FLUID, True), (AOM, FLUID, True), ("normal", FLUID, False), (AOM, "normal", False)]),
    "fluid and its kinds": (FINE, [(AOM, FLUID, True), (AOM, "effusion", False), ("effusion", "effusion", True)]),
    "fluid as an answer": (("normal", FLUID), [(FLUID, AOM, True), (FLUID, "effusion", True), (FLUID, "wax", False)]),
    "no AOM": (FINE, [("normal", "no_aom", True), ("wax", "no_aom", True), ("normal", AOM, False)]),
    "no AOM beside normal": (FINE, [("wax", "no_aom", True), ("wax", "normal", False), (AOM, "no_aom", False)]),
    "no AOM as an answer": (
        (AOM, "no_aom"),
        [("no_aom", "effusion", True), ("no_aom", "polyp", True), ("no_aom", FLUID, False), (AOM, FLUID, True)],
    ),
}
each_study = pytest.mark.parametrize(("classes", "cases"), STUDIES.values(), ids=STUDIES)


def shares(classes, answer):
    """Likeliest first, as in a reading."""
    return {answer: 0.96} | {name: 0.04 / (len(classes) - 1) for name in classes if name != answer}


def evaluated(folder, classes, cases, **options):
    rows = [
        {"label": label} | {f"prob_{name}": share for name, share in shares(classes, answer).items()}
        for answer, label, *_ in cases
    ]
    write_table(folder / "predictions.csv", list(rows[0]), rows)
    return evaluate(predictions=folder / "predictions.csv", draws=100, **options)


def reported(folder, cases):
    """From (unaided, aided, model, label)."""
    rows = [
        {"reader": "a", "case": at, "round": name, "answer": answer, "label": label, "model": model}
        for at, (*answers, model, label) in enumerate(cases)
        for name, answer in zip(("unaided", "aided"), answers, strict=True)
    ]
    write_table(folder / "answers.csv", list(rows[0]), rows)
    return study_report(folder / "answers.csv", draws=100)


@each_study
def test_evaluate_and_study_report(tmp_path, classes, cases):
    right = sum(is_right for *_, is_right in cases)
    assert evaluated(tmp_path, classes, cases).correct == right
    study = reported(tmp_path, [(answer, answer, answer, label) for answer, label, _ in cases])
    assert study.diagnosis.model.accuracy.value == pytest.approx(right / len(cases))
    assert study.diagnosis.groups[0].aided.accuracy.value == pytest.approx(right / len(cases))
    assert study.readers[0].unaided_right == study.diagnosis.between_rounds[0].stayed_right == right


@each_study
def test_adapt_and_practice(classes, cases):
    for answer, label, is_right in cases:
        said = shares(classes, answer)
        labelled = Prediction.from_probabilities(said, Thresholds()), right_answer(label, classes)
        found = adaptation.count_readings([labelled], Thresholds())
        assert found.likeliest_right == is_right
        assert found.diseased_read_as_normal == (answer == "normal" and not is_right)
        assert (mark_model(ModelAnswer(status="read", probabilities=said), label) is ModelMark.RIGHT) == is_right
        assert Attempt(DeckCase("id", label, 0, Role.PRACTICE, None), answer).is_right == is_right


@each_study
def test_trainings_figures(classes, cases):
    pytest.importorskip("torch")
    from umbo.research.training.calibration import figures_of

    logits = np.log([[shares(classes, answer)[name] for name in classes] for answer, *_ in cases])
    figures = figures_of(HeldOutLogits(classes, logits, [label for _, label, _ in cases]), 1)
    assert figures["top_1"] == pytest.approx(np.mean([is_right for *_, is_right in cases]), abs=1e-3)


def test_a_broad_label_is_ranked_by_its_classes_together_and_hides_no_missed_ear(tmp_path):
    cases = [("normal", "no_aom"), ("wax", "no_aom"), ("normal", AOM), (AOM, AOM)]
    results = evaluated(tmp_path, FINE, cases, out=tmp_path / "out")
    assert set(results.auroc) == {AOM, "no_aom"}
    assert results.auroc[AOM].value == pytest.approx(0.75)
    assert results.classes["no_aom"].fp == 1
    assert (results.called_normal.diseased, results.called_normal.n) == (2, 1)
    assert (results.unknown_classes, results.worst_mistakes[0].predicted) == ({}, "normal")


def test_readers_disagree_with_the_model_by_the_same_rule(tmp_path):
    cases = [("perforation", "perforation", COM, "normal"), ("effusion", AOM, AOM, FLUID), (AOM, AOM, AOM, AOM)]
    study = reported(tmp_path, cases)
    assert (study.disagreements, study.accepted, study.corrected, study.spoiled) == (1, 1, 0, 0)


def test_an_unknown_answer_is_not_taken_for_no_aom(tmp_path):
    cases = [("otitis", "wax", "no_aom", "no_aom"), (AOM, AOM, AOM, AOM)]
    assert reported(tmp_path, cases).corrected == 1

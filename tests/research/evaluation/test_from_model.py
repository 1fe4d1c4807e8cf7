from dataclasses import fields, replace

import numpy as np
import pytest

import umbo
from tests.pictures import clip_of, desk, drawn_ear, in_speculum, load, save
from umbo.core.imaging.fingerprint import TRAINING_HASHES, hash_array, perceptual_hash
from umbo.core.model.card import Output
from umbo.core.model.model import Model, head_names, load_model
from umbo.core.pipeline.keyframes import ScoredFrame
from umbo.io.media import Frame
from umbo.io.tables import read_table
from umbo.research.evaluation.performance import Performance
from umbo.research.evaluation.run import evaluate

MANIFEST = """path,label,site,hole,tympanogram,age
learned.jpg,wax,a,yes,,
mirrored.jpg,wax,a,yes,,
other.jpg,normal,b,no,B ECV 0.8,30y
clip.mp4,cholesteatoma,b,,,
desk.jpg,wax,b,yes,A,30y
broken.jpg,wax,b,,,
desk.jpg,,b,,,
"""


def always(condition, **arrays):
    """The bundled encoder, under heads that favour one condition and always see a hole."""
    file = load_model().file
    weights, classes = file.arrays["diagnosis.weights"], np.array(file.card.classes)
    arrays |= {"diagnosis.weights": weights / 100, "diagnosis.bias": 8.0 * (classes == condition)}
    arrays |= zip(head_names("hole"), (weights[:2] * 0, np.array([0.0, 3.0])), strict=True)
    outputs = (file.card.outputs[0], Output(name="hole", classes=("absent", "present")))
    return Model(
        replace(file, card=file.card.model_copy(update={"outputs": outputs}), arrays={**file.arrays, **arrays})
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory, ears):
    folder = tmp_path_factory.mktemp("clinic")
    save(load(ears["wax"]), folder / "learned.jpg")
    save(np.fliplr(load(ears["wax"])), folder / "mirrored.jpg")
    save(load(ears["normal"]), folder / "other.jpg")
    save(desk(), folder / "desk.jpg")
    clip_of(folder / "clip.mp4", (in_speculum(drawn_ear()), 2.5))
    (folder / "broken.jpg").write_bytes(b"no picture")
    (folder / "labels.csv").write_text(MANIFEST)
    learned = perceptual_hash(ScoredFrame.at(Frame.from_rgb(load(ears["wax"]))).view.pixels)
    always("wax", **{TRAINING_HASHES: hash_array([learned])}).file.save(folder / "wax.umbo")
    return folder


@pytest.fixture(scope="module")
def results(folder):
    always("normal").file.save(folder / "normal.umbo")
    return evaluate(
        folder / "labels.csv", model=folder / "wax.umbo", compare=folder / "normal.umbo", out=folder / "out"
    )


def test_every_case_is_accounted_for(results):
    assert (results.n, results.correct, results.left_out.unlabelled) == (6, 2, 1)
    assert results.answered.statuses == {"read": 2, "uncertain": 2, "not_an_ear": 1, "error": 1}
    assert [case for case, _ in results.unreadable] == ["broken.jpg"]
    assert results.unknown_classes == {"cholesteatoma": ["clip.mp4"]}
    lengths = {band: one.n for band, one in results.subgroups["clip_length"].items()}
    assert lengths == {"photo": 4, "under 5 s": 1, "unknown": 1}


def test_each_case_gets_the_reading_that_analyze_gives(results, folder):
    rows = read_table(folder / "out/predictions.csv", required=["case"]).rows
    assert len(rows) == 6
    for row in rows:
        reading = umbo.analyze(folder / row.text("case"), model=folder / "wax.umbo")
        assert row.text("status") == reading.status
        assert row.number_in("prob_normal") == pytest.approx((reading.probabilities or {}).get("normal"))


def test_copies_are_one_group_and_are_named_as_training_pictures(results):
    assert results.method.groups == 5
    assert results.overlap.near_copies == ["learned.jpg", "mirrored.jpg"]
    assert (results.overlap.without_them.n, results.overlap.without_them.accuracy.value) == (4, 0)


def test_the_control_scores_the_refused_picture_too(results):
    assert results.shortcut_control.blanked.accuracy.value == 3 / 6


def test_the_second_model_the_finding_and_the_fusion(results):
    assert (results.comparison.only_first_right, results.comparison.only_second_right) == (2, 1)
    hole = results.findings.each["hole"].classes["yes"]
    assert (hole.tp, hole.fn, hole.fp, hole.tn) == (2, 1, 1, 0)
    assert (results.fusion.n, results.fusion.fused["safe"].spoiled) == (2, 0)


def test_the_report_shows_the_mistakes_and_states_the_overlap(results, folder):
    page = (folder / "out/report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/jpeg') == len(results.worst_mistakes) == 2
    assert "training pictures: 2 of 5 readable cases" in page
    assert str(folder) not in page


def test_the_per_case_tables_give_the_same_results_again(results, folder):
    again = evaluate(predictions=folder / "out/predictions.csv", compare=folder / "out/predictions-compared.csv")
    for part in (
        *(field.name for field in fields(Performance)),
        "answered",
        "calibration",
        "findings",
        "subgroups",
        "fusion",
    ):
        assert getattr(again, part) == getattr(results, part)
    assert again.comparison.auroc == results.comparison.auroc

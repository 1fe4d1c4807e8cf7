import zipfile
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

import umbo
from tests.models import GETS_BLUER, MEAN_COLOUR, OUTPUTS, constant_filter, graph, saved, tiny_model
from tests.pictures import in_speculum
from umbo.core.model.card import Output, QualityFilter
from umbo.core.model.file import ModelError, ModelFile
from umbo.core.model.model import Model

RED, BLUE = np.eye(3)[[0, 2]]


def test_a_graph_head_reads_the_frames_in_order_and_answers_each_output():
    model = Model(tiny_model())
    assert model.probabilities([RED, BLUE])["effusion"] > 0.99 > 0.01 > model.probabilities([BLUE, RED])["effusion"]
    answers = model.answers([RED])
    assert answers["tube"] == pytest.approx({"Present": 0.8, "Absent": 0.2})
    assert answers["position"] == pytest.approx({"bulging": 0.75, "neutral": 0.25, "retracted": 0}, abs=1e-6)


def test_each_graph_is_saved_and_changes_the_identity(tmp_path):
    file = tiny_model(quality_filter=QualityFilter(size=20), filter_graph=constant_filter(1))
    assert ModelFile.open(saved(file, tmp_path)) == file
    others = replace(file, head=graph(MEAN_COLOUR)), replace(file, quality_filter=constant_filter(2))
    assert len({one.identity for one in (file, *others)}) == 3


def test_a_close_up_network_takes_the_second_look_mirrored_and_at_its_own_size(tmp_path):
    corner = """(uint8[1, 20, 20, 3] views) => (float[1, 3] vector) {
        first = Constant <value = int64 {0}> ()
        row = Gather <axis = 1> (views, first)
        pixel = Gather <axis = 1> (row, first)
        vector = Cast <to = 1> (pixel)
    }"""
    file = replace(tiny_model(second_look=True, close_up_size=20), close_up=graph(corner))
    view = np.zeros((32, 32, 3), np.uint8)
    view[:, 16:] = (255, 0, 51)
    assert Model(ModelFile.open(saved(file, tmp_path))).vector(view) == pytest.approx([0.5, 0, 0.1, 255, 0, 51])


def test_a_graph_that_the_card_calls_for_must_be_there(tmp_path):
    with zipfile.ZipFile(saved(tiny_model(), tmp_path)) as whole, zipfile.ZipFile(tmp_path / "cut.umbo", "w") as cut:
        for name in ("card.json", "encoder.onnx"):
            cut.writestr(name, whole.read(name))
    with pytest.raises(ModelError, match=r'cut\.umbo" lacks "head\.onnx"'):
        ModelFile.open(tmp_path / "cut.umbo")


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (lambda: replace(tiny_model(), head=b"no graph"), "head cannot be run"),
        (lambda: tiny_model(head=GETS_BLUER.replace("tube", "other")), 'each class of "tube"'),
        (lambda: tiny_model(outputs=(Output(name="diagnosis", classes=("a", "b", "c")),)), 'class of "diagnosis"'),
        (lambda: tiny_model(head=GETS_BLUER.replace("0.2, 0.8", "-1, 2")), "not finite"),
        (lambda: tiny_model(encoder=MEAN_COLOUR.replace("vector", "other")), "does not give the vector"),
        (lambda: tiny_model(quality_filter=QualityFilter(size=20)), "quality filter cannot be run"),
        (lambda: tiny_model(quality_filter=QualityFilter(size=20), filter_graph=graph(MEAN_COLOUR)), "accept_logit"),
        (lambda: ModelFile(tiny_model().card.model_copy(update={"encoder": "mr8"}), b"", {}), "(?i)descr|texton"),
        (lambda: tiny_model(second_look=True, close_up_size=20), "close-up network cannot be run"),
    ],
    ids=range(9),
)
def test_a_faulty_part_is_named(tmp_path, faulty, cause):
    with pytest.raises(ModelError, match=cause):
        umbo.analyze(in_speculum(), model=saved(faulty(), tmp_path))


@pytest.mark.parametrize(
    "fields",
    [
        {"outputs": (*OUTPUTS, OUTPUTS[1])},
        {"outputs": (OUTPUTS[0], Output(name="tube", classes=("yes", "Present")))},
        {"frames": 100_000},
        {"sampler": "os.system"},
        {"sampler": "sharpest", "second_look": True},
        {"close_up_size": 20},
    ],
)
def test_a_card_that_cannot_be_followed_is_refused(fields):
    with pytest.raises(ValidationError):
        tiny_model(**fields)


def test_the_filter_asks_for_a_retake_at_seventy_percent():
    is_bright = """(uint8[1, 20, 20, 3] views) => (float accept_logit) {
        levels = Cast <to = 1> (views)
        mean = ReduceMean <keepdims = 0> (levels)
        middle = Constant <value = float {128}> ()
        accept_logit = Sub(mean, middle)
    }"""
    model = Model(tiny_model(quality_filter=QualityFilter(size=20), filter_graph=graph(is_bright)))
    dim, bright = (np.full((32, 32, 3), level, np.uint8) for level in (50, 200))
    assert model.rejects([dim] * 7 + [bright] * 3)
    assert not model.rejects([dim] * 6 + [bright] * 4)

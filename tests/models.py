"""Tiny model files whose answers are known by construction. Their vector is the view's mean colour, from 0 to 1."""

import pytest

from umbo.core.model.card import Card, Output
from umbo.core.model.file import ModelFile

MEAN_COLOUR = """(uint8[1, s, s, 3] views) => (float[1, 3] vector) {
    levels = Cast <to = 1> (views)
    mean = ReduceMean <axes = [1, 2], keepdims = 0> (levels)
    white = Constant <value = float {255}> ()
    vector = Div(mean, white)
}"""
# The diagnosis is `effusion` if the last frame is bluer than the first, which no mean over frames can tell.
GETS_BLUER = """(float[n, 3] vectors) => (float[2] diagnosis, float[2] tube, float[3] position) {
    start = Constant <value = int64 {0}> ()
    end = Constant <value = int64 {-1}> ()
    first = Gather(vectors, start)
    last = Gather(vectors, end)
    change = Sub(last, first)
    weights = Constant <value = float[3, 2] {0, 0, 0, 0, 0, 1000}> ()
    scores = MatMul(change, weights)
    bias = Constant <value = float[2] {5, 0}> ()
    diagnosis = Add(scores, bias)
    tube_shares = Constant <value = float[2] {0.2, 0.8}> ()
    tube = Log(tube_shares)
    position_shares = Constant <value = float[3] {0, 0.25, 0.75}> ()
    position = Log(position_shares)
}"""
OUTPUTS = (
    Output(name="diagnosis", classes=("myringitis", "effusion")),
    Output(name="tube", classes=("Absent", "Present")),
    Output(name="position", classes=("retracted", "neutral", "bulging")),
)


def graph(text):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 17]> g {text}').SerializeToString()


def constant_filter(logit):
    body = f"accept_logit = Constant <value = float {{{logit}}}> ()"
    return graph(f"(uint8[1, 20, 20, 3] views) => (float accept_logit) {{ {body} }}")


def tiny_model(*, encoder=MEAN_COLOUR, head=GETS_BLUER, filter_graph=b"", **fields):
    card = Card(**{"recipe": "test", "made_with": "test", "size": 32, "head": "onnx", "outputs": OUTPUTS} | fields)
    return ModelFile(card, graph(encoder), {}, graph(head), filter_graph)


def saved(file, folder):
    file.save(path := folder / f"{file.identity}.umbo")
    return path

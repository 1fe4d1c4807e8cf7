import subprocess
import sys

import numpy as np
import pytest

from tests.models import graph
from umbo.core.model import runtime
from umbo.core.model.file import ModelError
from umbo.core.model.runtime import Graph

ONE = np.ones(1, np.float32)
EIGHT_GIGABYTES = """(float[1] x) => (float y) {
    shape = Constant <value = int64[1] {2000000000}> ()
    ones = ConstantOfShape <value = float[1] {1}> (shape)
    more = Add(ones, x)
    y = ReduceSum <keepdims = 0> (more)
}"""
COUNTS_TO_X = """(float[1] x) => (float[1] y) {
    turns = Cast <to = 7> (x)
    go = Constant <value = bool {1}> ()
    y = Loop(turns, go, x) <body = turn (int64 i, bool on, float[1] v) => (bool still, float[1] w) {
        still = Identity(on)
        w = Neg(v)
    }>
}"""


def test_a_small_graph_that_asks_for_gigabytes_is_refused():
    with pytest.raises(ModelError, match="more memory than the limit of 4 GiB"):
        Graph(graph(EIGHT_GIGABYTES)).run(ONE)


@pytest.mark.parametrize("has_run_before", [False, True])
def test_an_endless_run_is_stopped_and_only_a_graph_that_never_ran_is_given_up(monkeypatch, has_run_before):
    counter = Graph(graph(COUNTS_TO_X))
    if has_run_before:
        counter.run(ONE)
    with monkeypatch.context() as patch:
        patch.setattr(runtime, "MAX_RUN_SECONDS", 0.1)
        with pytest.raises(ModelError, match="longer than the limit"):
            counter.run(ONE * 1e15)
    if has_run_before:
        assert counter.run(ONE)["y"] == -1
    else:
        with pytest.raises(ModelError, match="longer than the limit"):
            counter.run(ONE)


def test_a_faulty_graph_prints_nothing(capfd):
    for content, batch in ((b"no graph", ONE), (graph(COUNTS_TO_X), np.ones(2)), (graph(EIGHT_GIGABYTES), ONE)):
        with pytest.raises(ModelError):
            Graph(content).run(batch)
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_fault_in_calling_onnx_runtime_is_not_blamed_on_the_graph(monkeypatch):
    monkeypatch.setattr(runtime.onnxruntime, "InferenceSession", lambda: None)
    with pytest.raises(ModelError, match="a fault of its own: TypeError"):
        Graph(b"any graph").run(ONE)


def test_a_graph_with_two_inputs_is_refused():
    with pytest.raises(ModelError, match="cannot be run: it has 2 inputs"):
        Graph(graph("(float[1] x, float[1] z) => (float[1] y) { y = Add(x, z) }")).run(ONE)


def test_telemetry_is_turned_off_by_the_call_too_which_is_all_that_windows_heeds():
    script = (
        "import umbo.core.model.runtime as r, importlib; r.onnxruntime.disable_telemetry_events = lambda: print('off');"
    )
    assert subprocess.check_output([sys.executable, "-c", script + "importlib.reload(r)"], text=True) == "off\n"

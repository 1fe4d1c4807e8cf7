"""Run an ONNX graph. Import this before anything else of ONNX Runtime."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; the call that turns it off comes too late

import numpy as np
import onnxruntime

from umbo.arrays import Floats
from umbo.model.file import ModelError
from umbo.parallel import Item, Result, in_order

_ALL_CORES = 0
_this_thread = threading.local()


@contextmanager
def on_one_core() -> Iterator[None]:
    """For work that shares the machine: one core each is faster than all workers on all cores."""
    before = getattr(_this_thread, "cores", _ALL_CORES)
    _this_thread.cores = 1
    try:
        yield
    finally:
        _this_thread.cores = before


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map work that runs a model over many items, in order."""
    return in_order(on_one_core()(work), items)


class Graph:
    """A graph with one input, loaded on first use. Any number of threads may run it."""

    def __init__(self, content: bytes, role: str = "network") -> None:
        self._content, self._role = content, role
        self._sessions: dict[int, Any] = {}
        self._loading = threading.Lock()

    def run(self, batch: Floats) -> dict[str, Floats]:
        """Those of its outputs that are arrays of numbers."""
        try:
            session = self._session(getattr(_this_thread, "cores", _ALL_CORES))
            values = session.run(None, {session.get_inputs()[0].name: batch})
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"The model's {self._role} cannot be run: {error}") from error
        named = zip(session.get_outputs(), values, strict=True)
        return {out.name: value for out, value in named if isinstance(value, np.ndarray) and value.dtype.kind in "iuf"}

    def _session(self, cores: int) -> Any:
        with self._loading:
            if cores not in self._sessions:
                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = cores
                options.log_severity_level = 4
                options.add_session_config_entry("session.load_model_format", "ONNX")
                options.add_session_config_entry("session.force_spinning_stop", "1")
                # A graph may name files to take its weights from. Under a file, there are none.
                options.add_session_config_entry("session.model_external_initializers_file_folder_path", __file__)
                self._sessions[cores] = onnxruntime.InferenceSession(
                    self._content, options, providers=["CPUExecutionProvider"]
                )
            return self._sessions[cores]

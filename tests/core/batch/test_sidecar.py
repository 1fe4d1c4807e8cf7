import os
import threading
from functools import partial

import pytest

from umbo.core.batch.workers import Sidecar


@pytest.mark.parametrize(
    "work",
    [threading.Lock, partial(eval, "__import__('subprocess').CalledProcessError(returncode=1, cmd='x')")],
    ids=["cannot be pickled", "cannot be unpickled"],
)
def test_a_result_that_cannot_be_sent_back_is_not_taken_for_a_crash(work):
    with Sidecar() as sidecar:
        worker = sidecar.submit(os.getpid).result()
        with pytest.raises(TypeError):
            sidecar.submit(work).result()
        assert sidecar.submit(os.getpid).result() == worker

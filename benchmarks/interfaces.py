"""One row of a table: a job through each interface that offers it, beside its floor or baseline."""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from benchmarks.measure import LARGE, UMBO, command, duration, header, row, side_by_side
from benchmarks.room import served, signed_in
from umbo.clinic.records import Store

_PATIENCE_S, _OUTSIDE_PATIENCE_S = (15, 15) if LARGE else (2.5, 1)


def heading(title):
    header(title, "Reference", "It takes", "Python", "Ratio", "HTTP", "Command line", "Reference, as a process")


def compare(name, what, *, python, beside, http=None, shell=None, shell_beside=None):
    """Python and HTTP are warm. A command starts afresh, as does the process beside it."""
    ours, other = in_turns(python, beside)
    outside = [job for job in (http, shell, shell_beside) if job]
    times = dict(zip(outside, map(duration, in_turns(*outside, patience_s=_OUTSIDE_PATIENCE_S)), strict=True))
    cells = (times.get(job, "") for job in (http, shell, shell_beside))
    row(name, what, duration(other), duration(ours), f"{ours / other:.1f}x", *cells)


def in_turns(*jobs, patience_s=_PATIENCE_S):
    return side_by_side(*jobs, repeats=5, patience_s=patience_s)


def umbo_command(*arguments):
    """An argument may be a function, which is called for each run."""
    return lambda: command(*UMBO, *(one() if callable(one) else one for one in arguments))()


def python_command(*arguments):
    return command(sys.executable, *arguments)


@contextmanager
def scratch():
    """Gives a function that names a new path at each call, so that no run finds the results of the last."""
    with tempfile.TemporaryDirectory() as folder:
        yield lambda suffix="": Path(folder, uuid4().hex + suffix)


@contextmanager
def clinic():
    """`umbo serve` in its own process on loopback: a signed-in client, and the same records opened here."""
    with tempfile.TemporaryDirectory() as folder, served(folder) as link, Store(Path(folder)) as store:
        client = signed_in(link)
        client.timeout = 600
        yield client, store

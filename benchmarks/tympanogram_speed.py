"""Typing curve files, beside loading their numbers."""

import numpy as np

from benchmarks.interfaces import clinic, compare, heading, python_command, scratch, umbo_command
from benchmarks.measure import LARGE
from benchmarks.tympanometry import survey
from tests.web.sending import Tab, after, curve_file
from umbo.core.tympanometry.loading import load_tympanogram

_LOAD = "import sys, numpy; [numpy.loadtxt(p, delimiter=',', skiprows=1) for p in sys.argv[1:]]"


def curves():
    with clinic() as (client, _), scratch() as new:
        paths = []
        for case in survey(held_out=True)[: 1000 if LARGE else 200]:
            paths.append(new(".csv"))
            points = np.c_[case.pressure, case.admittance]
            np.savetxt(paths[-1], points, "%g", ",", header="pressure_dapa,admittance_ml", comments="")

        def send():
            assert not after(Tab(client).enter(left=curve_file("curve.csv", paths[0].read_bytes())))["problems"]

        heading("Type")
        for name, some, http in (("One curve file", paths[:1], send), (f"{len(paths):,} curve files", paths, None)):
            compare(
                name,
                "`numpy.loadtxt` alone",
                python=lambda some=some: [load_tympanogram(path) for path in some],
                beside=lambda some=some: [np.loadtxt(path, delimiter=",", skiprows=1) for path in some],
                http=http,
                shell=umbo_command("tympanogram", "--json", *some),
                shell_beside=python_command("-c", _LOAD, *some),
            )

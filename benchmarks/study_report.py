"""`umbo study report` on synthetic answers with four findings, beside a pandas and statsmodels script.

python -m benchmarks.study_report [--large | --coverage]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import UMBO, command, header, row, time_and_peak
from tests.research.studies.report.synthetic import at_random, save
from umbo.research.stats.readers import CrossedBootstrap

SIZES = [(13, 100), (26, 500), (130, 1000)]
LARGE = [(13, 10_000), (1300, 100)]
BASELINE = [sys.executable, "-m", "benchmarks.study_report_baseline"]


def speed():
    header("Readers x cases", "Rows", "`--json`", "`--out`", "pandas and statsmodels")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "answers.csv"
        report = [*UMBO, "study", "report", table]
        jobs = [*report, "--json"], [*report, "--out", Path(folder) / "out"], [*BASELINE, table]
        save(table, at_random(cases=30, findings=[]))
        for job in jobs:
            command(*job)()  # warms the caches
        for readers, cases in SIZES + (LARGE if "--large" in sys.argv else []):
            save(table, at_random(readers, cases))
            figures = ("{:.2f} s, {:.0f} MB".format(*time_and_peak(*job)) for job in jobs)
            row(f"{readers:,} x {cases:,}", f"{2 * readers * cases:,}", *figures)


def coverage(studies=400, cases=100):
    """How often an interval holds the accuracy of the population that the readers and the cases came from."""
    header("Readers", "Covered, over images", "Covered, over images and readers")
    rng = np.random.default_rng(0)
    for readers in (3, 5, 13):
        covered = []
        for seed in range(studies):
            errs = rng.uniform(0.2, 0.8, (readers, 1)) * rng.random(cases)  # a quarter, on average
            right = (rng.random(errs.shape) > errs).ravel()
            bootstrap = CrossedBootstrap(*np.indices(errs.shape).reshape(2, -1), np.zeros(readers, int), seed=seed)
            found = bootstrap.share(*bootstrap.sums(np.column_stack([right, np.ones_like(right)]))[0].T)
            covered.append((found.low <= 0.75 <= found.high, found.low_with_readers <= 0.75 <= found.high_with_readers))
        row(readers, *(f"{share:.0%}" for share in np.mean(covered, axis=0)))


if __name__ == "__main__":
    coverage() if "--coverage" in sys.argv else speed()

"""`umbo analyze --out` on an archive: python -m benchmarks.archive [--large]

Memory is that of the command and its worker processes together. On Linux, pages that they share count once.
"""

import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from distributed import LocalCluster

from benchmarks import inputs
from benchmarks.measure import LARGE, UMBO, duration, header, row
from umbo.io.media.encoding import as_jpeg
from umbo.parallel import worker_count

_SAMPLE_S = 0.1
_A_FOLDER = 500


def analyze(*arguments):
    """Seconds, seconds of CPU, and peak megabytes."""
    started, cpu, peak = time.perf_counter(), {}, 0
    command = [*UMBO, "analyze", "--json", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                processes = [run, *run.children(recursive=True)]
                cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
                peak = max(peak, sum(map(_bytes_of, processes)))
            time.sleep(_SAMPLE_S)
    assert run.returncode == 0, command
    return time.perf_counter() - started, sum(cpu.values()), peak / 1e6


def _bytes_of(process):
    return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss


def report(job, count, measured, *, is_alone=True):
    seconds, cpu_s, megabytes = measured
    costs = (duration(cpu_s / count), f"{megabytes:.0f} MB") if is_alone else ("", "")
    row(f"{count:,} {job}", duration(seconds), duration(seconds / count), *costs)


def thumbnails(folder, count):
    """Synthetic, tiny and dark, and read by no network, so that what remains is the cost of the archive itself."""
    rng = np.random.default_rng(0)
    for at in range(count):
        (part := folder / f"{at // _A_FOLDER:03}").mkdir(parents=True, exist_ok=True)
        (part / f"{at:06}.jpg").write_bytes(as_jpeg(rng.integers(0, 8, (48, 64, 3), np.uint8)))
    return folder


def visits(folder):
    """A table of those files, two to a patient."""
    files = enumerate(sorted(folder.rglob("*.jpg")))
    rows = (f"{file},{at // 2},{'RL'[at % 2]},{3 + at // 2 % 10}y,{'itch' * (at % 7 == 0)}" for at, file in files)
    (table := folder.with_suffix(".csv")).write_text("\n".join(["path,patient,side,age,symptoms", *rows]), "utf-8")
    return table


def clips(folder, count):
    folder.mkdir()
    for at in range(count):
        shutil.copyfile(inputs.clip_1080p(), folder / f"{at}.mp4")
    return folder


def on_loopback():
    return LocalCluster(
        n_workers=worker_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


def main():
    header("`umbo analyze --out`", "Time", "A file", "CPU a file", "Peak memory")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def fresh():
            return tempfile.mkdtemp(dir=scratch)

        for count in (1_000, 10_000):
            arguments = thumbnails(scratch / f"{count}", count), "--out", fresh()
            report("thumbnails", count, analyze(*arguments))
            report("thumbnails, all resumed", count, analyze(*arguments))
        report("thumbnails, in a table of patients", count, analyze(visits(arguments[0]), "--out", fresh()))
        photos, videos = (1_000, 40) if LARGE else (100, 6)
        real = [
            ("photos", photos, inputs.photos(photos)),
            ("clips of 10 s, 1080p", videos, clips(scratch / "clips", videos)),
        ]
        for kind, count, folder in real:
            report(f"{kind}, without `--out`: one process", count, analyze(folder))
            report(kind, count, analyze(folder, "--out", fresh()))
        if LARGE:
            report("photos", 10_000, analyze(inputs.photos(10_000), "--out", fresh()))
            with on_loopback() as cluster:
                for kind, count, folder in [("thumbnails", 1_000, scratch / "1000"), *real]:
                    measured = analyze(folder, "--out", fresh(), "--scheduler", cluster.scheduler_address)
                    report(f"{kind}, on a loopback cluster", count, measured, is_alone=False)


if __name__ == "__main__":
    main()

import json
import operator
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from umbo import UmboError
from umbo.core.batch.job import BatchJob, WorkItem
from umbo.core.batch.workers import local_workers
from umbo.core.pipeline.ear import Ear


def failed(run):
    return [reading["status"] == "error" for reading in run.json]


def test_a_file_that_crashes_the_decoder_is_the_only_error_and_is_not_opened_again(archive, cli):
    archive.add("a.jpg", "b-crash.jpg", "c.jpg", "d.jpg")
    run = cli("analyze", "archive", "--out", "out", "--json")
    assert (run.status, failed(run)) == (1, [False, True, False, False])
    assert "crashed the decoder" in run.json[1]["reason"]
    assert len({pid for name, pid in archive.opened() if "crash" in name}) == 2

    again = cli("analyze", "archive", "--out", "out", "--json")
    assert (again.status, again.out, archive.opened(), archive.log) == (1, run.out, [], run.json)


def test_a_hang_is_ended_even_with_the_interpreter_locked(archive, cli):
    archive.add("a-hang.jpg", "b.jpg")
    run = cli("analyze", "archive", "--out", "out", "--json", "--timeout", "5")
    assert failed(run) == [True, False]
    assert "no picture for 5 s" in run.json[0]["reason"]


def test_a_worker_that_cannot_start_blames_no_file(archive, cli):
    archive.add("a.jpg", "b.jpg")
    (archive.home / "no-workers").touch()
    run = cli("analyze", "archive", "--out", "out", "--json")
    assert (run.status, run.out, archive.log) == (1, "", [])
    assert "before it opens one" in run.err


@pytest.mark.parametrize("option", ["--timeout=0", "--timeout=nan", "--timeout=inf", "--scheduler= "])
def test_an_impossible_option_is_wrong_usage(archive, cli, option):
    assert cli("analyze", "a.jpg", option).status == 2


def test_a_result_that_cannot_be_sent_back_is_not_taken_for_a_crash():
    with local_workers() as workers, pytest.raises(TypeError, match="pickle"):
        list(workers.map(operator.call, [threading.RLock], if_fatal=pytest.fail))


def test_a_script_without_a_main_guard_runs_once(archive):
    archive.add("a.jpg", "b.jpg")
    (archive.home / "script.py").write_text("import umbo\nprint(len(list(umbo.analyze_many('archive', out='out'))))")
    run = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "2\n", "")


SCRIPT = """
import time
from umbo.core.batch.workers import watched
with watched(2) as progress, progress("Watching", 0) as advance:
    for _ in range(25):
        time.sleep(0.1)
        advance(0)
with watched(0.5):
    pass
time.sleep(0.7)
print("alive", flush=True)
with watched(0.1):
    time.sleep(60)
print("still alive")
"""


def test_only_work_without_progress_ends_the_process():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (1, "alive\n", "")


@pytest.fixture
def cluster(archive, tmp_path_factory, monkeypatch):
    """Two worker processes on loopback, whose working folder is not the user's."""
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    import dask

    with dask.config.set({"distributed.scheduler.allowed-failures": 1}):
        monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
        with distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        ) as started:
            monkeypatch.chdir(archive.home)
            yield started
            with dask.config.set({"distributed.comm.timeouts.connect": "1s"}):  # a test may have closed the scheduler
                started.close()


def test_a_cluster_gives_the_same_results_after_a_killed_worker_and_a_crash(archive, cluster, cli):
    archive.add("a.jpg", "b.jpg", "c.jpg", "d-slow.jpg", "e.jpg", "f.jpg", "g-crash.jpg", "h.jpg")
    (archive.folder / "i-broken.jpg").write_bytes(b"no picture")
    (archive.home / "hold").touch()
    crasher = (archive.folder / "g-crash.jpg").rename("later.jpg")
    run = archive.start("--out", "out", "--scheduler", cluster.scheduler_address)
    victim = psutil.Process(archive.wait_until_opened("d-slow.jpg"))
    assert victim in psutil.Process().children()  # the cluster's worker, and no child of the run
    victim.kill()
    (archive.home / "hold").unlink()
    printed, _ = run.communicate(timeout=300)
    assert [json.loads(line) for line in printed.splitlines()] == archive.log
    assert [reading["status"] == "error" for reading in archive.log] == [False] * 7 + [True]
    assert len({pid for name, pid in archive.opened() if name == "d-slow.jpg"}) == 2

    crasher.rename(archive.folder / "j-crash.jpg")
    cli("analyze", "archive", "--out", "out", "--scheduler", cluster.scheduler_address)
    assert {name for name, _ in archive.opened()} == {"i-broken.jpg", "j-crash.jpg"}
    assert "crashed the decoder" in archive.log[-1]["reason"]

    cli("analyze", "archive", "--out", "local")
    assert contents(archive.out) == contents(Path("local"))


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("[!.]*.*")}


def test_a_lost_scheduler_is_a_message(archive, cluster):
    archive.add("a.jpg", "b-slow.jpg")
    (archive.home / "hold").touch()
    run = archive.start("--out", "out", "--scheduler", cluster.scheduler_address)
    run.stdout.readline()
    cluster.sync(cluster.scheduler.close)
    _, messages = run.communicate(timeout=300)
    (archive.home / "hold").unlink()
    assert (run.returncode, len(archive.log)) == (1, 1)
    assert "was lost" in messages.splitlines()[-1]


def test_a_worker_with_other_weights_or_without_the_folder_refuses(archive):
    archive.add("a.jpg")
    item, job = WorkItem.of(Ear("a.jpg", ("archive/a.jpg",))), BatchJob(None, None, "Umbo 0.0", 600)
    with pytest.raises(UmboError, match="the same model file"):
        job.run(item)
    with pytest.raises(UmboError, match=r"cannot see .*absent"):
        replace(job, out=archive.home / "absent").run(item)
    shutil.rmtree(archive.folder)
    with pytest.raises(UmboError, match=r"cannot see .*archive"):
        job.run(item)


def test_without_the_extra_the_message_names_it(archive, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = cli("analyze", "a.jpg", "--scheduler", "tcp://127.0.0.1:1")
    assert (run.status, run.out) == (1, "")
    assert "[cluster]" in run.err


@pytest.mark.parametrize("address", ["http://127.0.0.1:8787", "127.0.0.1:x", "tcp://127.0.0.1"])
def test_what_is_no_address_is_wrong_usage(archive, cli, address):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    assert cli("analyze", "a.jpg", "--scheduler", address).status == 2

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from umbo import UmboError
from umbo.core.batch.job import BatchJob, WorkItem
from umbo.core.pipeline.ear import Ear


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

import subprocess
import sys
import threading

import pytest

from umbo.core.batch.workers import local_workers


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
        list(workers.map(lambda _: threading.Lock(), [1], if_fatal=pytest.fail))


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

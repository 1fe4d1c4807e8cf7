import subprocess
import sys

SCRIPT = """
import time
from umbo.core.batch.watchdog import watched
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

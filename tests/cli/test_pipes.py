import os
import subprocess
import sys

import pytest


def into_a_closed_pipe(arguments, folder, stream):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    try:
        return subprocess.run([sys.executable, "-m", "umbo", *arguments], cwd=folder, text=True, **streams)
    finally:
        os.close(writer)


@pytest.mark.parametrize("arguments", ["--version", "--help", "analyze a b c", "analyze a b --json --out out"])
def test_a_closed_pipe_ends_a_command_quietly(tmp_path, arguments):
    run = into_a_closed_pipe(arguments.split(), tmp_path, "stdout")
    assert (run.returncode, run.stderr) == (141, "")
    assert (tmp_path / "out/readings.csv").exists() == ("--out" in arguments)


def test_a_message_that_nobody_reads_changes_no_status(tmp_path):
    assert into_a_closed_pipe(["analyze", "a", "--side", "both"], tmp_path, "stderr").returncode == 2

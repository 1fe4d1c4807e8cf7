import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.pictures import blurred, desk, in_speculum, save
from umbo.io.tables import read_table


class Archive:
    """A folder of photos, and what became of it in `out`."""

    def __init__(self, home, running):
        self.home, self.folder, self.out, self._running = home, home / "archive", home / "out", running

    def add(self, *names):
        for name in names:
            number = len(list(self.folder.glob("*")))
            picture = (in_speculum(x=300 + number), desk(seed=number), blurred(in_speculum(x=300 + number)))[number % 3]
            save(picture, self.folder / name)

    def start(self, *options):
        command = [sys.executable, "-m", "umbo", "analyze", "archive", "--json", *options]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self._running.enter_context(process)
        self._running.callback(process.kill)
        return process

    def opened(self):
        """Each file that a worker process has opened since the last call, with that process."""
        notes = self.home / "opened"
        lines = notes.read_text().splitlines() if notes.exists() else []
        notes.write_text("")
        return [(name, int(pid)) for name, pid in map(str.split, lines)]

    def wait_until_opened(self, name):
        """The process that holds it."""
        notes = self.home / "opened"
        self.wait_for(lambda: notes.exists() and name in notes.read_text())
        return int(notes.read_text().split(name)[1].split()[0])

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    @property
    def log(self):
        return [json.loads(line) for line in (self.out / "readings.jsonl").read_text().splitlines()]

    def column(self, name):
        return [row.text(name) for row in read_table(self.out / "readings.csv", required=[name]).rows]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    traps = str(Path(__file__).with_name("traps"))
    monkeypatch.setenv("UMBO_TEST_TRAPS", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", traps, prepend=os.pathsep)
    monkeypatch.syspath_prepend(traps)
    with ExitStack() as running:
        yield Archive(tmp_path, running)

import io
import re
import sys
from threading import Event

import pytest

from umbo.cli import terminal
from umbo.cli.readings import show
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.reading import Reading


class Screen(io.StringIO):
    def __init__(self):
        super().__init__()
        self.has_bar = Event()

    def isatty(self):
        return True

    def write(self, text):
        written = super().write(text)
        if "Reading" in text:
            self.has_bar.set()
        return written


@pytest.fixture(autouse=True)
def fresh_consoles():
    caches = terminal.console, terminal._bar_console
    for cache in caches:
        cache.cache_clear()
    yield
    for cache in caches:
        cache.cache_clear()


def test_a_bar_shows_before_the_first_step_and_wipes_out_no_status(monkeypatch):
    screen = Screen()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setattr(sys, "stderr", screen)
    with terminal.progress("Reading", 3):
        assert screen.has_bar.wait(30)
        show([Reading(source="a.jpg", status=Status.RETAKE, reason="Dark.")], count=3, as_json=False)
    uncoloured = re.sub(r"\x1b\[[\d;]*m", "", screen.getvalue())
    assert re.search(r"retake +a\.jpg: Dark\.", uncoloured)

import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from pathlib import Path

import pytest

from tests.models import MEAN_COLOUR, saved, tiny_model
from tests.web.serving.small_app import client

BY_RUN_PY = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
import run
run.PYTHON = sys.executable
sys.exit(run.hand_over("umbo", *sys.argv[1:]))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("start", "stop"),
    [(("-m", "umbo"), signal.SIGINT), (("-m", "umbo"), signal.SIGTERM), (("-c", BY_RUN_PY), signal.SIGINT)],
)
def test_the_printed_link_works_at_once_and_the_server_stops_cleanly(tmp_path, start, stop):
    command = [sys.executable, *start, "serve", "--port", "0", "--data", tmp_path / "data", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as umbo, client() as tab:
        try:
            link = umbo.stdout.readline().strip()
            assert tab.get(link.partition("/sign-in")[0]).status_code == 401
            assert tab.get(link).status_code == 200
            time.sleep(0.1)  # so that the signal finds it idle
        finally:
            umbo.send_signal(stop)
        out, err = umbo.communicate(timeout=60)
    assert (umbo.returncode, out) == (0, "")
    assert err.splitlines()[2:] == ["Umbo has stopped."]
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0
    assert not list((tmp_path / "data").glob("*-wal"))  # SQLite removes its log when it is closed in good order


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_the_browser_gets_its_own_link_and_a_phone_a_code(cli, tmp_path, monkeypatch):
    opened = {}

    def browser(link):
        try:
            with client() as tab:
                opened[link] = tab.get(link).status_code
        finally:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(webbrowser, "open", browser)
    monkeypatch.setattr("umbo.web.serving.local_addresses", lambda: ["127.0.0.2"])
    finished = cli("serve", "--port", 0, "--data", tmp_path, "--network")
    assert finished.status == 0
    assert list(opened.values()) == [200]
    assert finished.out.strip() not in opened
    assert all(part in finished.err for part in ("█", "https://127.0.0.2:", "fingerprint"))


def test_a_busy_port_is_named(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        finished = cli("serve", "--port", port, "--data", tmp_path, "--no-browser")
    assert (finished.status, finished.out) == (1, "")
    assert f"Port {port} is in use" in finished.err


def test_a_faulty_model_is_refused_before_the_server_starts(cli, tmp_path):
    model = saved(tiny_model(head=MEAN_COLOUR), tmp_path)
    finished = cli("serve", "--port", 0, "--data", tmp_path / "data", "--no-browser", "--model", model)
    assert (finished.status, finished.out) == (1, "")
    assert "head cannot be run" in finished.err


def test_an_impossible_port_is_wrong_usage(cli):
    assert cli("serve", "--port", 70_000).status == 2

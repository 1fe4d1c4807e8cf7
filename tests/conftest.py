import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from umbo.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
PASSED = "umbo/passed"


def pytest_addoption(parser):
    parser.addoption("--not-passed", action="store_true", help="Leave out the tests that passed in the last run.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if hasattr(item.module, "open_media") and "driver" not in item.fixturenames:
            item.add_marker("media")
    if config.getoption("--not-passed"):
        passed = set(config.cache.get(PASSED, []))
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in passed])
        items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache"):
        config.cache.set(PASSED, [report.nodeid for report in terminalreporter.stats.get("passed", [])])


@pytest.fixture(scope="session")
def real_data():
    """The public data sets, which are not part of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return REAL_DATA


@pytest.fixture(scope="session")
def ears(real_data):
    """Clear photos of known conditions. The bundled model learned from them, so they prove no accuracy."""
    return {
        "normal": real_data / "teaching/No_Effusion/002.jpg",
        "wax": real_data / "chile/train/Earwax plug/e1.jpg",
        "acute_otitis_media": real_data / "teaching/AOM/001.jpg",
    }


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the `umbo` command in this process, and return its status and output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["umbo", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Finished(stop.value.code or 0, *capsys.readouterr())

    return run


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]

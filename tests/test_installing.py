"""What Umbo asks of the system that it is installed on."""

import re
import warnings
from pathlib import Path

import pytest

import run
import umbo

# https://sqlite.org/changes.html, from 3.35 on. SQLAlchemy leaves out a RETURNING of its own where SQLite lacks it.
NEWER_SQL = re.compile(
    r"RETURNING|\.returning\(|ON CONFLICT DO UPDATE|on_conflict_do_update\(\s*set_|DROP COLUMN|\bop\.drop_column"
    r"|MATERIALIZED|\) STRICT|sqlite_strict|->>|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM"
    r"|unixepoch|timediff|octet_length|concat_ws|string_agg|jsonb"
)


def test_no_sql_is_newer_than_the_sqlite_3_34_of_rhel_9():
    files = Path(umbo.__file__).parent.rglob("*.py")
    assert [(file.name, found[0]) for file in files if (found := NEWER_SQL.search(file.read_text("utf-8")))] == []


@pytest.mark.parametrize("category", [DeprecationWarning, FutureWarning, UserWarning])
def test_a_deprecated_call_in_umbo_fails_the_tests(category):
    with pytest.raises(category):
        warnings.warn_explicit("This is deprecated.", category, "file.py", 1, module="umbo.any.module")


@pytest.mark.parametrize(
    ("python", "system", "machine", "version", "installs"),
    [
        ((3, 11), "linux-x86_64", "x86_64", "2.28", True),
        ((3, 14), "linux-aarch64", "aarch64", "2.41", True),
        ((3, 13), "win-amd64", "AMD64", "", True),
        ((3, 13), "macosx-10.13-universal2", "arm64", "14.0", True),
        ((3, 10), "linux-x86_64", "x86_64", "2.36", False),
        ((3, 15), "linux-x86_64", "x86_64", "2.36", False),
        ((3, 13), "linux-x86_64", "x86_64", "2.17", False),
        ((3, 13), "win-arm64", "ARM64", "", False),
        ((3, 13), "macosx-10.13-universal2", "arm64", "13.7.1", False),
        ((3, 13), "macosx-10.13-universal2", "x86_64", "15.1", False),
    ],
)
def test_run_py_says_what_is_needed_where_there_are_no_wheels(monkeypatch, python, system, machine, version, installs):
    installed = []
    with monkeypatch.context() as patch:
        patch.setattr(run, "install", installed.append)
        patch.setattr(run.sys, "version_info", python)
        patch.setattr(run.sysconfig, "get_platform", lambda: system)
        patch.setattr(run.platform, "machine", lambda: machine)
        patch.setattr(run.platform, "mac_ver", lambda: (version, (), machine))
        patch.setattr(run.platform, "libc_ver", lambda: ("glibc", version))
        try:
            outcome = run.main("setup")
        except SystemExit as stop:
            outcome = stop.code
    assert (outcome, installed) == ((0, [[]]) if installs else (run.NEEDS, []))

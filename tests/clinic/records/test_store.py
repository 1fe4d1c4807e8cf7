import errno
import os
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.clinic.records.clinic import capture, enter, media_files, saved_visit, start
from umbo.clinic.records import Settings, Stage, StorageError, Store, database
from umbo.core.model.model import BUNDLED
from umbo.errors import UmboError


def _room(folder, visits):
    command = [sys.executable, "-m", "tests.clinic.records.room", str(folder), str(visits)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE, text=True)


def test_what_was_acknowledged_survives_a_kill(tmp_path, monkeypatch):
    acknowledged = set()
    for pause_s in (0, 0.004, 0.011, 0.023):
        with _room(tmp_path, 100_000) as room:
            acknowledged |= {room.stdout.readline().strip() for _ in range(3)}
            time.sleep(pause_s)
            room.kill()
            acknowledged |= set(room.stdout.read().split())
    next_day = time.time() + 86_400
    monkeypatch.setattr("umbo.clinic.records.media_files.time.time", lambda: next_day)
    with Store(tmp_path) as store:
        assert acknowledged <= {visit.id for visit in store.visits.each()}
        captures = [made for visit in store.visits.each(*Stage) for made in visit.captures]
        assert {made.original.read_bytes() for made in captures} == {b"clip" * 50_000}
        assert media_files(store) == {file for made in captures for file in (*made.pictures, made.original)}
    with closing(sqlite3.connect(tmp_path / "records.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_five_processes_at_once_even_on_a_new_folder(tmp_path):
    rooms = [_room(tmp_path / "new", 8) for _ in range(5)]
    saved = {visit_id for room in rooms for visit_id in room.communicate()[0].split()}
    assert [room.returncode for room in rooms] == [0] * 5
    with Store(tmp_path / "new") as store:
        assert {visit.id for visit in store.visits.each()} == saved
    assert len(saved) == 40


def test_of_five_tabs_on_one_version_exactly_one_wins(store):
    visit = start(store)
    with ThreadPoolExecutor(5) as pool:
        holders = [job.result().id for job in [pool.submit(capture, store, visit) for _ in range(5)]]
    assert (holders.count(visit.id), len(set(holders))) == (1, 5)
    assert len(store.visits.get(visit.id).captures) == 1


def test_a_disk_that_fills_under_a_capture_says_so_and_keeps_no_part(store, monkeypatch):
    visit = start(store)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(StorageError, match="disk is full"):
            capture(store, visit)
    assert (store.visits.get(visit.id), media_files(store)) == (visit, set())
    assert len(capture(store, visit).captures) == 1


def test_a_full_database_says_so_without_the_text(store, monkeypatch):
    visit = start(store)
    monkeypatch.setattr(database, "_PRAGMAS", (*database._PRAGMAS, "max_page_count=1"))
    with Store(store.folder) as cramped, pytest.raises(StorageError, match="disk is full") as raised:
        enter(cramped, visit, note="private " * 2000)
    assert (raised.value.__cause__, store.visits.get(visit.id)) == (None, visit)


def test_a_damaged_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "records.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="umbo restore"):
        Store(tmp_path)
    assert (tmp_path / "records.sqlite").read_bytes() == b"not a database" * 100


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize(("other_files", "mode"), [([], 0o700), (["letter.txt"], 0o755)])
def test_records_are_private_and_a_shared_folder_keeps_its_mode(tmp_path, other_files, mode):
    tmp_path.chmod(0o755)
    for name in other_files:
        (tmp_path / name).touch(0o600)
    with Store(tmp_path) as store:
        saved_visit(store)
        assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []
    assert stat.S_IMODE(tmp_path.stat().st_mode) == mode


def test_settings_change_one_at_a_time(store):
    store.change_settings(hide_reading=True)
    assert store.change_settings(clinic_name="Riverside") == Settings(clinic_name="Riverside", hide_reading=True)


def test_a_model_is_switched_on_with_a_way_back(store, tmp_path):
    (tmp_path / "bad.umbo").write_text("no model")
    with pytest.raises(UmboError):
        store.models.activate(tmp_path / "bad.umbo")
    first, second = store.models.activate(BUNDLED), store.models.activate(BUNDLED)
    assert (store.models.active(), second.stat().st_size) == (second, BUNDLED.stat().st_size)
    assert [store.models.revert() for _ in range(3)] == [first, None, None]

"""What a killed process leaves of its work."""

import subprocess
import sys

import pytest

from tests.clinic.records.clinic import saved_visit
from umbo.clinic.records import Person, Store
from umbo.clinic.records.backup import back_up

WORK = """
import sys
from pathlib import Path
from umbo.clinic.records import Store
from umbo.clinic.records.backup import back_up, restore
from umbo.clinic.records.scratch import SCRATCH, work_folder

def wait(*_):
    print(flush=True)
    sys.stdin.read()

kind, data, other = sys.argv[1], *map(Path, sys.argv[2:])
if kind == "backup":
    back_up(Store(data), other, wait)
elif kind == "restore":
    restore(other, data, progress=wait)
else:
    with work_folder(data / SCRATCH) as folder:
        (folder / "upload.jpg").write_bytes(b"Secret")
        wait()
"""


@pytest.fixture
def at_work():
    started = []

    def start(*arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-c", WORK, *arguments], **pipes))
        assert started[-1].stdout.readline()
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def _kill(process):
    process.kill()
    process.wait()


def _holding_a_secret(folder):
    return [path for path in folder.rglob("*") if path.is_file() and b"Secret" in path.read_bytes()]


@pytest.mark.parametrize("kind", ["backup", "import"])
def test_deleting_a_patient_deletes_what_a_kill_left_and_no_work_in_progress(store, tmp_path, at_work, kind):
    patient = saved_visit(store, Person(name="Secret")).patient
    (stick := tmp_path / "stick").mkdir()
    process = at_work(kind, store.folder, stick)
    store.patients.delete(patient.id)
    assert len(_holding_a_secret(tmp_path)) == 1
    _kill(process)
    store.patients.delete(store.patients.add(Person(name="Last")).id)
    assert (_holding_a_secret(tmp_path), [*stick.iterdir(), *store.folder.glob("scratch/*")]) == ([], [])


def test_a_killed_backup_on_an_unplugged_drive_goes_when_that_is_back(store, tmp_path, at_work):
    saved_visit(store, Person(name="Secret"))
    (stick := tmp_path / "stick").mkdir()
    _kill(at_work("backup", store.folder, stick))
    away = stick.rename(tmp_path / "away")
    Store(store.folder).close()
    assert _holding_a_secret(away.rename(stick))
    Store(store.folder).close()
    assert not any(stick.iterdir())


def test_a_killed_restore_goes_at_the_next_start(store, tmp_path, at_work):
    saved_visit(store, Person(name="Secret"))
    _kill(at_work("restore", tmp_path / "new", back_up(store, tmp_path).path))
    assert [path.parent.name[:11] for path in _holding_a_secret(tmp_path / "new")] == [".restoring-"]
    Store(tmp_path / "new").close()
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"media", "records.sqlite"}


def test_a_backup_deletes_what_an_earlier_release_left_beside_it(store, tmp_path):
    (left := tmp_path / "stick" / ".umbo-backup-k2x9_a0q").mkdir(parents=True)
    (left / "records.sqlite").write_bytes(b"Secret")
    written = back_up(store, left.parent).path
    assert list(left.parent.iterdir()) == [written]

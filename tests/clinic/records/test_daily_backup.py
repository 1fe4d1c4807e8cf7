import shutil
from datetime import timedelta

import pytest

from tests.clinic.records.clinic import media_files, saved_visit
from tests.clinic.records.keys import key_in_force, pretend_a_drive
from umbo.clinic.records import RecordError
from umbo.clinic.records.backup import back_up, restore, room_needed
from umbo.clinic.records.backup_settings import backup_settings
from umbo.clinic.records.daily_backup import back_up_to_drive, choose_drive, is_due, is_overdue
from umbo.clinic.records.patient import now


@pytest.fixture
def folder(store, tmp_path, monkeypatch):
    """Umbo's own, on the chosen drive."""
    saved_visit(store), key_in_force(store)
    choose_drive(store.folder, f' "{pretend_a_drive(tmp_path, monkeypatch)}" ')
    return next((tmp_path / "drive").iterdir())


@pytest.fixture
def wait(monkeypatch):
    def until(**later):
        for module in ("backup", "daily_backup"):
            monkeypatch.setattr(f"umbo.clinic.records.{module}.now", lambda: now() + timedelta(**later))

    return until


def test_a_drive_needs_a_key_and_must_be_another_disk(store, tmp_path):
    with pytest.raises(RecordError, match="recovery key first"):
        choose_drive(store.folder, str(tmp_path))
    key_in_force(store)
    (empty := tmp_path / "mount point").mkdir()
    for typed, cause in ((empty, "own disk"), (empty / "gone", "plugged in"), (".", "plugged in")):
        with pytest.raises(RecordError, match=cause):
            choose_drive(store.folder, str(typed))
    assert (list(empty.iterdir()), is_due(store.folder)) == ([], False)


def test_an_unplugged_or_another_drive_is_told_and_gets_nothing(store, folder, tmp_path, monkeypatch):
    def problem():
        with pytest.raises(RecordError):
            back_up_to_drive(store)
        assert is_due(store.folder)
        return backup_settings(store.folder).daily.problem

    with monkeypatch.context() as unplugged:  # what is left is a folder of the computer's own disk
        unplugged.setattr("umbo.clinic.records.daily_backup._is_another_drive", lambda *_: False)
        assert ("plugged in" in problem(), list(folder.iterdir())) == (True, [])
    away = folder.rename(tmp_path / "away")
    assert ("not the one that you chose" in problem(), list(folder.parent.iterdir())) == (True, [])
    away.rename(folder)
    back_up_to_drive(store)
    assert (backup_settings(store.folder).daily.problem, is_due(store.folder)) == ("", False)


def test_seven_days_are_kept_and_nothing_else_is_ever_deleted(store, folder, wait):
    (another := folder.with_name("umbo-daily-another")).mkdir()
    old = "umbo-daily-2020-01-01-000000.zip.age"
    others = [another / old, folder.parent / old, folder / f"{old}.copy", folder / "notes.txt"]
    for path in others:
        path.write_bytes(b"mine")
    others.append(back_up(store, folder).path)
    made = []
    for day in range(9):
        wait(days=day)
        assert is_due(store.folder)
        back_up_to_drive(store)
        made.append(folder / backup_settings(store.folder).daily.last_good)
    assert [path.exists() for path in made] == [False] * 2 + [True] * 7
    assert all(path.exists() for path in others)
    store.close()
    assert restore(made[-1], store.folder, replace=True)[0].visits == 1


def test_a_full_drive_loses_old_backups_only_if_that_makes_room(store, folder, wait, monkeypatch):
    for day in range(3):
        wait(days=day)
        back_up_to_drive(store)
    wait(days=3)
    before, usage = sorted(folder.iterdir()), shutil.disk_usage(folder)
    size = before[0].stat().st_size
    assert size < room_needed(store)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=room_needed(store) - size * 5 // 2))
    with pytest.raises(RecordError, match="Free some space"):
        back_up_to_drive(store)
    assert (sorted(folder.iterdir()), is_due(store.folder)) == (before, True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=room_needed(store) - size // 2))
    back_up_to_drive(store)
    assert sorted(folder.iterdir())[:-1] == before[1:]


def test_a_backup_that_lacks_a_picture_is_not_good_and_the_last_good_one_stays(store, folder, wait):
    assert not is_overdue(store, None)
    back_up_to_drive(store)
    (good,) = folder.iterdir()
    media_files(store).pop().unlink()
    overdue = []
    for day in range(1, 9):
        wait(days=day, hours=-1)
        back_up_to_drive(store)
        overdue.append(is_overdue(store, backup_settings(store.folder).last_good_at))
    assert (good.exists(), overdue, is_overdue(store, None)) == (True, [False] * 7 + [True], True)
    assert "Files missing" in backup_settings(store.folder).daily.problem

import errno
import io
import os
import random
import sqlite3
import tracemalloc
from contextlib import closing, contextmanager
from zipfile import ZipFile

import pyrage
import pytest
from pyrage.x25519 import Identity

from tests.clinic.exchange.clinics import address
from tests.clinic.records.clinic import saved_visit
from tests.clinic.records.keys import key_in_force
from tests.clinic.screening.school import child, new_day
from umbo.clinic.people import Account, Accounts, Actor, Deed, Log, Role
from umbo.clinic.records import Person, RecordError, Store
from umbo.clinic.records.backup import back_up, restore
from umbo.clinic.records.backup_settings import backup_settings
from umbo.clinic.records.recovery_key import PREFIX, groups_of, read_key
from umbo.clinic.records.sealing import confirm_key, make_key, sealing
from umbo.clinic.records.zip_index import new_zip


@pytest.fixture
def key(store):
    saved_visit(store, Person(name="Secret"))
    return key_in_force(store)


def _files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _opened(archive, key):
    return ZipFile(io.BytesIO(pyrage.decrypt(archive.read_bytes(), [key])))


def test_a_key_is_read_however_it_is_typed():
    key = Identity.generate()
    groups = groups_of(key)
    for typed in (
        f" {PREFIX.lower()}\r\n{' '.join(groups[:4]).lower()}\r\n\r\n{chr(0xA0).join(groups[4:])}\n",
        "-".join(groups).replace("0", "O").replace("L", "1").replace("8", "B"),
        f"Umbo, 4 Jan 2027\nage secret key l {''.join(groups)}",
    ):
        assert str(read_key(typed)) == str(key)


def test_a_key_is_in_force_only_once_it_is_typed_back_and_is_never_stored(store, tmp_path):
    first, key = str(make_key(store.folder)), str(make_key(store.folder))
    slip = key[:30] + ("Q" if key[30] != "Q" else "P") + key[31:]
    for typed, cause in ((key[:-1], "this one has 57"), (slip, "typing mistake"), (first, "another key")):
        with pytest.raises(RecordError, match=cause):
            confirm_key(store.folder, typed)
    assert not back_up(store, tmp_path / "before.zip").is_sealed
    confirm_key(store.folder, key), confirm_key(store.folder, key)
    assert back_up(store, tmp_path / "after.zip").is_sealed
    assert not any(key[-58:].encode() in content for content in _files(tmp_path).values())


def test_nothing_unsealed_touches_the_drive_and_the_file_is_plain_age(store, key, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    seen = []

    @contextmanager
    def looking(*_):
        yield lambda _: seen.extend(_files(drive).values())

    archive = back_up(store, drive, looking).path
    assert any(seen)
    assert not any(word in content for content in seen for word in (b"Secret", b"SQLite", b"JFIF"))
    assert (archive.suffixes, list(drive.iterdir())) == ([".zip", ".age"], [archive])
    assert b"Secret" in _opened(archive, key).read("records.sqlite")


def test_a_new_computer_asks_for_the_key_restores_every_row_and_goes_on_sealing(store, key, tmp_path):
    def rows(folder):
        with closing(sqlite3.connect(folder / "records.sqlite")) as connection:
            return sorted(connection.iterdump())

    new_day(store, child("Ana Quill", years=7))
    store.protocols.approve(store.protocols.get().version, by="Dr Chief")
    Accounts(store).switch_on(*(Account.new(name, Role.OWNER, "eight letters") for name in ("Ada", "Ben")))
    Log(store).add(Deed.EXPORTED, Actor(), detail="backup")
    address(store)  # which makes the keys for second opinions
    assert any("exchange_keys" in row for row in rows(store.folder))
    archive = back_up(store, tmp_path).path
    restore(archive, tmp_path / "new", ask_for_key=lambda: key)
    assert rows(tmp_path / "new") == rows(store.folder)
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"keys", "media", "records.sqlite"}
    assert backup_settings(tmp_path / "new").key == backup_settings(store.folder).key
    with Store(tmp_path / "new") as new:
        assert _opened(back_up(new, tmp_path / "again.zip").path, key).testzip() is None


def test_a_wrong_key_and_a_damaged_file_are_told_apart_and_change_nothing(store, key, tmp_path):
    archive = back_up(store, tmp_path).path
    with Store(tmp_path / "other") as other:
        saved_visit(other)
    before, whole = _files(other.folder), archive.read_bytes()
    with pytest.raises(RecordError, match="another recovery key"):
        restore(archive, other.folder, replace=True, ask_for_key=Identity.generate)
    places = [3, *random.Random(0).sample(range(1000, len(whole)), 3)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for damaged in (whole[:40], whole[:-1], whole + b"x", *flipped):
        archive.write_bytes(damaged)
        with pytest.raises(RecordError, match="is damaged"):
            restore(archive, other.folder, replace=True, ask_for_key=lambda: key)
    assert _files(other.folder) == before


def test_a_replaced_key_stays_replaced_and_older_backups_open_here(store, tmp_path):
    saved_visit(store)
    plain = back_up(store, tmp_path / "plain.zip").path
    old, older = key_in_force(store), back_up(store, tmp_path / "older.age").path
    new = key_in_force(store)
    assert backup_settings(store.folder).last_good_at is None
    store.close()
    for archive in (older, plain):
        restore(archive, store.folder, replace=True)
    with Store(store.folder) as restored:
        newer = back_up(restored, tmp_path / "newer.age").path
    assert _opened(newer, new).namelist() == _opened(older, old).namelist()
    with pytest.raises(pyrage.DecryptError):
        _opened(newer, old)


def test_damaged_settings_never_mean_an_unsealed_backup(store, key, tmp_path):
    (store.folder / "keys" / "backups.json").write_text("{")
    with pytest.raises(RecordError, match="is damaged"):
        back_up(store, tmp_path / "backup.zip")


@pytest.mark.parametrize("is_sealed", [False, True])
def test_a_drive_that_spoils_what_it_is_given_yields_no_backup(store, tmp_path, is_sealed):
    if is_sealed:
        key_in_force(store)
    (drive := tmp_path / "drive").mkdir()

    @contextmanager
    def spoiling(step, _):
        if step == "Checking":
            with next(drive.glob("*/partial")).open("r+b") as file:
                file.seek(5000)
                file.write(b"spoilt")
        yield lambda _: None

    with pytest.raises(RecordError, match="did not give back"):
        back_up(store, drive, spoiling)
    assert (list(drive.iterdir()), backup_settings(store.folder).last_good_at) == ([], None)


@pytest.mark.parametrize("size", [10, 5_000_000])
def test_a_fault_of_the_drive_comes_through_the_seal(store, key, size):
    class Full:
        def write(self, _):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(OSError, match="space"), sealing(Full(), backup_settings(store.folder)) as stream:
        stream.write(bytes(size))


def test_a_zips_memory_does_not_grow_with_its_members(tmp_path):
    tracemalloc.start()
    with (tmp_path / "many.zip").open("wb") as file, new_zip(file) as (zipped, _):
        for number in range(3000):
            zipped.writestr(str(number), b"x")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000  # zipfile alone takes over a megabyte
    with ZipFile(tmp_path / "many.zip") as zipped:
        assert (len(zipped.namelist()), zipped.testzip()) == (3000, None)

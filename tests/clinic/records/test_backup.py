import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.clinic.records.clinic import media_files, saved_visit
from umbo.clinic.records import Person, RecordError, Stage, Store
from umbo.clinic.records.backup import back_up, restore


def _held(store):
    """Every visit with the content of its files, wherever the folder is."""
    return [
        (
            visit.model_dump(exclude={"captures": {"__all__": {"pictures", "original"}}}),
            [file.read_bytes() for made in visit.captures for file in (*made.pictures, made.original) if file],
        )
        for visit in store.visits.each(*Stage)
    ]


def _restored(archive, folder):
    restore(archive, folder)
    with Store(folder) as restored:
        return _held(restored)


@pytest.fixture
def archive(store, tmp_path):
    saved_visit(store, taken={"original": b"clip"})
    return back_up(store, tmp_path / "backup.zip").path


def test_a_backup_restores_everything(store, archive, tmp_path):
    assert _restored(archive, tmp_path / "new") == _held(store)
    with pytest.raises(RecordError, match="replaces nothing"):
        back_up(store, archive)


def test_a_backup_is_whole_while_rooms_work(store, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(saved_visit, store) for _ in range(30)]
        first = jobs[0].result()
        contents = back_up(store, tmp_path)
    held = _restored(contents.path, tmp_path / "new")
    assert (contents.missing, len(held)) == (0, contents.visits)
    assert first.id in [visit["id"] for visit, _ in held]


def test_a_patient_deleted_during_a_backup_leaves_no_hole(store, tmp_path):
    saved_visit(store)
    leaving = [saved_visit(store, Person(name="Leaving")).patient]

    @contextmanager
    def meanwhile(*_):
        while leaving:
            store.patients.delete(leaving.pop().id)
        yield lambda _: None

    assert _restored(back_up(store, tmp_path, meanwhile).path, tmp_path / "new") == _held(store)


def test_a_lost_file_does_not_cost_the_rest(store, tmp_path):
    saved_visit(store), saved_visit(store)
    media_files(store).pop().unlink()
    contents, _ = restore(back_up(store, tmp_path).path, tmp_path / "new")
    assert (contents.visits, contents.files, contents.missing) == (2, 1, 1)


def test_a_full_disk_is_told_in_a_unit_that_shows_the_size(archive, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=12_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(RecordError, match=r"needs [1-9][\d.]* kB, and the disk has 12\.0 kB"):
        restore(archive, tmp_path / "new")


def test_restoring_deletes_nothing(store, archive):
    before = _held(store)
    saved_visit(store)
    later = _held(store)
    with pytest.raises(RecordError, match="already holds records"):
        restore(archive, store.folder)
    with pytest.raises(RecordError, match="Stop `umbo serve`"):
        restore(archive, store.folder, replace=True)
    store.close()
    _, aside = restore(archive, store.folder, replace=True)
    with Store(store.folder) as restored, Store(aside) as earlier:
        assert (_held(restored), _held(earlier)) == (before, later)


def test_a_damaged_database_can_be_replaced(store, archive):
    store.close()
    (store.folder / "records.sqlite").write_bytes(b"damaged" * 100)
    contents, aside = restore(archive, store.folder, replace=True)
    assert (contents.visits, (aside / "records.sqlite").read_bytes()) == (1, b"damaged" * 100)


def _rewritten(archive, *, sql="", members=None, **options):
    with ZipFile(archive) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    database = archive.with_name("edited.sqlite")
    database.write_bytes(files["records.sqlite"])
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(sql)
    with ZipFile(archive, "w", **options) as zipped:
        for name, content in (files | {"records.sqlite": database.read_bytes()} | (members or {})).items():
            if content is not None:
                zipped.writestr(name, content)


def test_members_that_no_record_names_are_not_unpacked(store, archive, tmp_path):
    _rewritten(archive, members=dict.fromkeys(["../stray", "media/../../stray", "stray", f"{tmp_path}/stray"], b"x"))
    assert _restored(archive, tmp_path / "new") == _held(store)
    assert list(tmp_path.rglob("stray")) == []


@pytest.mark.parametrize(
    "fault",
    [
        {"sql": "UPDATE captures SET original = '../../stray'", "members": {"media/../../stray": b"x"}},
        {"sql": "UPDATE captures SET pictures = 'no list'"},
        {"sql": "CREATE TRIGGER wipe AFTER INSERT ON visits BEGIN DELETE FROM patients; END"},
        {"sql": "DROP TABLE amendments"},
        {"sql": "DELETE FROM patients"},
        {"sql": "UPDATE alembic_version SET version_num = 'future'"},
        {"compression": ZIP_DEFLATED, "members": {"zeros": bytes(5_000_000)}},
        {"members": {"records.sqlite": b""}},
        {"members": {"records.sqlite": b"text" * 500}},
        {"members": {"records.sqlite": None}},
        {"members": {"umbo-backup.json": b"[]"}},
        {"members": {"umbo-backup.json": json.dumps({"format": 2})}},
    ],
)
def test_a_bad_archive_is_refused_before_anything_moves(store, archive, tmp_path, fault):
    _rewritten(archive, **fault)
    store.close()
    before = set(tmp_path.rglob("*"))
    with pytest.raises(RecordError):
        restore(archive, store.folder, replace=True)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("damage", [lambda data: data[:-40], lambda data: data.replace(b"clip", b"clap")])
def test_a_cut_or_altered_archive_is_refused(archive, tmp_path, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(RecordError, match="damaged"):
        restore(archive, tmp_path / "new")


def test_a_fault_in_a_migration_is_not_called_a_damaged_backup(archive, tmp_path, monkeypatch):
    monkeypatch.setattr("alembic.script.ScriptDirectory.from_config", lambda: None)
    with pytest.raises(TypeError):
        restore(archive, tmp_path / "new")
    assert not any((tmp_path / "new").iterdir())


def test_a_folder_that_was_only_served_takes_a_backup_once_it_is_closed(store, archive, tmp_path):
    with Store(tmp_path / "new"), pytest.raises(RecordError, match="Stop `umbo serve`"):
        restore(archive, tmp_path / "new")
    assert _restored(archive, tmp_path / "new") == _held(store)
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"keys", "media", "records.sqlite"}
    with Store(tmp_path / "used") as used:
        used.patients.add(Person(name="No Pictures"))
    with pytest.raises(RecordError, match="already holds records"):
        restore(archive, tmp_path / "used")

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from tests.clinic.records.clinic import enter, swap
from umbo.clinic.export.note import paste_note
from umbo.clinic.records import Person, StorageError, Store
from umbo.clinic.records.database import Database
from umbo.clinic.records.schema import metadata


def _run(folder, script):
    with closing(sqlite3.connect(folder / "records.sqlite")) as connection:
        connection.executescript(script)


def test_the_migrations_equal_the_models(store):
    engine = create_engine(f"sqlite:///{store.folder / 'records.sqlite'}")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    engine.dispose()


def test_a_newer_release_s_records_are_refused(store):
    _run(store.folder, "UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(StorageError, match="newer Umbo"):
        Store(store.folder)


def test_the_first_release_s_records_still_open(tmp_path):
    """The dump is never made again: when this fails, write a migration."""
    _run(tmp_path, Path(__file__).with_name("first_release.sql").read_text("utf-8"))
    with Store(tmp_path) as store:
        (patient,) = store.patients.search("zoe ab1")
        (visit,) = store.visits.each(patient_id=patient.id)
        right, left = visit.ears
        assert (visit.confirmed_by, visit.entries.red_flags, store.settings().hide_reading) == ("D", ("vertigo",), True)
        assert (left.findings.diagnosis, left.findings.mobility, left.blind) == ("perforation", "absent", True)
        assert (left.capture.reading.outline.peak, right.capture.prediction.obstacle) == ((3, 4), "dark")
        assert (left.tympanogram.type, left.capture.reading.tympanogram.type) == ("A", "A")
        assert left.tympanogram.curve.pressure_dapa[0] == -400
        assert 'Note: was "First", now "Second"' in paste_note(visit)
        assert swap(store, visit, by="D").captures[0].reading.side == "right"
        assert enter(store, store.visits.get(visit.id), by="D", note="Third").amendments[0] == visit.amendments[0]


def test_writers_who_come_together_fail_alone(store):
    def write(number):
        with store.database.writing() as connection:
            connection.exec_driver_sql(f"INSERT INTO settings VALUES ('n{number}', '1')")
            if number % 10 == 0:
                raise ValueError
            return connection.exec_driver_sql("PRAGMA synchronous").scalar()

    with ThreadPoolExecutor(30) as pool:
        writers = [pool.submit(write, number) for number in range(30)]
    assert [writer.result() for writer in writers if not writer.exception()] == [2] * 27  # FULL
    with store.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM settings WHERE name GLOB 'n[0-9]*'").scalar() == 27


def test_a_deletion_rewrites_the_database_once_and_not_at_each_later_start(store, monkeypatch):
    store.patients.delete(store.patients.add(Person(name="Ada Example")).id)
    monkeypatch.setattr(Database, "scrub", lambda _: pytest.fail("rewritten again"))
    Store(store.folder).close()

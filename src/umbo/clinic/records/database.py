"""The SQLite file: durable commits, writers in turn, and the schema's history."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event

from umbo.clinic.records.disk import reporting
from umbo.clinic.records.errors import StorageError

DATABASE = "records.sqlite"
_PATIENCE_S = 120
_PRAGMAS = ("synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON", "trusted_schema=OFF")


class Database:
    def __init__(self, path: Path) -> None:
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _PATIENCE_S, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        self._turn = Lock()  # SQLite's own waiting polls, and can starve a writer
        self._is_flushed = True
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view."""
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and on the disk when the block ends."""
        with self._turn, self._connection() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def writing_together(self) -> Iterator[Connection]:
        """As `writing`, but writers who come at once wait for the disk once, not each in turn."""
        with self._turn, self._connection() as connection:
            connection.exec_driver_sql("PRAGMA synchronous=NORMAL")
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
                self._is_flushed = False
            finally:
                connection.rollback()
                connection.exec_driver_sql("PRAGMA synchronous=FULL")
        with self._turn:  # behind the others who were waiting
            if not self._is_flushed:
                with self._connection() as connection:
                    # A full commit flushes the whole log. This one rewrites the header, with a number nobody uses.
                    connection.exec_driver_sql("PRAGMA user_version=0")
                self._is_flushed = True

    def scrub(self) -> None:
        """Rewrite the file and empty its log, where deleted text can linger."""
        with self._turn, self._connection() as connection:
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StorageError("Another program is reading the database.")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with reporting(), self._engine.connect() as connection:
            yield connection

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "umbo.clinic.records:migrations")
        history = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self._connection() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
            if found is not None and found not in history:
                raise StorageError("These records were written by a newer Umbo. Upgrade Umbo to open them.")
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            if found != history[0]:
                # A migration copies a table and drops the old one, which must not cascade.
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
                connection.commit()
                connection.exec_driver_sql("PRAGMA foreign_keys=ON")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")

"""The SQLite file: durable commits, writers in turn, and the schema's history."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, QueuePool, create_engine

from umbo.clinic.records.errors import StorageError, reporting
from umbo.language import gettext

DATABASE = "records.sqlite"
_PATIENCE_S = 120
_PRAGMAS = ("synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON", "trusted_schema=OFF")


def connect(path: Path, patience_s: float = _PATIENCE_S) -> sqlite3.Connection:
    """The one way to open a file of records, a backup's included. Transactions are the caller's to begin."""
    connection = sqlite3.connect(path, timeout=patience_s, isolation_level=None, check_same_thread=False)
    try:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


class Database:
    def __init__(self, path: Path) -> None:
        self._engine = create_engine(
            "sqlite://", creator=partial(connect, path), poolclass=QueuePool, max_overflow=-1, hide_parameters=True
        )
        self._turn = Lock()  # SQLite's own waiting polls, and can starve a writer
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

    def scrub(self) -> None:
        """Rewrite the file and empty its log, where deleted text can linger."""
        with self._turn, self._connection() as connection:
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StorageError(gettext("Another program is reading the database."))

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
                raise StorageError(gettext("These records were written by a newer Umbo. Upgrade Umbo to open them."))
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            if found != history[0]:
                # A migration copies a table and drops the old one, which must not cascade.
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
                connection.commit()
                connection.exec_driver_sql("PRAGMA foreign_keys=ON")

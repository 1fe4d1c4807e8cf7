"""A clinic's data folder."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

from sqlalchemy import delete

from umbo.clinic.records import rows, schema
from umbo.clinic.records.database import DATABASE, Database
from umbo.clinic.records.disk import default_folder, make_folder, reporting
from umbo.clinic.records.entries import Settings
from umbo.clinic.records.errors import StorageError
from umbo.clinic.records.learning import LabelledPicture
from umbo.clinic.records.media_files import MEDIA, MediaFiles, claim, media_path
from umbo.clinic.records.patients import NEEDS_SCRUB, Patients
from umbo.clinic.records.visits import Visits

MODELS, RETIRED_MODELS = "models", "retired_models"


class Models:
    def __init__(self, root: Path, database: Database, media: MediaFiles) -> None:
        self._root = root
        self._database = database
        self._media = media

    def active(self) -> Path | None:
        """For `load_model`. None is the bundled model."""
        with self._database.reading() as connection:
            names = rows.load_setting(connection, MODELS, [])
        return media_path(self._root, names[-1]) if names else None

    def activate(self, file: Path) -> Path:
        """Copy a model into the data folder, where backups find it, and switch to it. A bad file is refused."""
        from umbo.core.model.model import load_model

        load_model(file)
        with self._media.written([(file, ".umbo")]) as paths, self._database.writing() as connection:
            claim(connection, paths)
            rows.write_setting(connection, MODELS, [*rows.load_setting(connection, MODELS, []), paths[0].name])
        return paths[0]

    def revert(self) -> Path | None:
        """Go back to the model that was active before, and in the end to the bundled one."""
        with self._database.writing() as connection:
            names = rows.load_setting(connection, MODELS, [])
            rows.write_setting(connection, MODELS, names[:-1])
            # Readings name the model that made them, so its file stays.
            retired = rows.load_setting(connection, RETIRED_MODELS, [])
            rows.write_setting(connection, RETIRED_MODELS, [*retired, *names[-1:]])
        return self.active()


KEYS = "keys"
"""The server's secrets, which belong to this machine and go into no backup."""
OWN_NAMES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", MEDIA)


class Store:
    """Threads may share one, and processes may each open their own. What a method has returned is on the disk.

    with Store() as store:
        visit = store.visits.start()
        visit = store.visits.add_capture(visit.id, NewCapture(...), version=visit.version)
        patient = store.patients.add(Person(name="Ada Example"))
        entries = visit.entries.changed(patient_id=patient.id, examiner="A. Nurse")
        visit = store.visits.update(visit.id, entries, version=visit.version)
        visit = store.visits.save(visit.id, version=visit.version)
    """

    def __init__(self, folder: Path | None = None, *, create: bool = True) -> None:
        """Open the folder, by default the platform's, and bring its schema up to date."""
        self.folder = (folder or default_folder()).resolve()
        if not create and not (self.folder / DATABASE).is_file():
            raise StorageError(f'There are no records in "{self.folder}". Name the data folder with --data.')
        with reporting():
            _prepare(self.folder)
        self.database = Database(self.folder / DATABASE)
        self.media = MediaFiles(self.folder, self.database)
        self.visits = Visits(self.folder, self.database, self.media)
        self.patients = Patients(self.folder, self.database, self._clean_up)
        self.models = Models(self.folder, self.database, self.media)
        with suppress(StorageError):  # records can be read on a full disk
            self._clean_up()

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def settings(self) -> Settings:
        with self.database.reading() as connection:
            return Settings(**{name: rows.load_setting(connection, name, default) for name, default in Settings()})

    def change_settings(self, **changes: object) -> Settings:
        """Such as `change_settings(hide_reading=True)`."""
        checked = Settings().changed(**changes)
        with self.database.writing() as connection:
            for name in changes:
                rows.write_setting(connection, name, getattr(checked, name))
        return self.settings()

    def learning_cases(self, limit: int = 2000) -> list[LabelledPicture]:
        """For `adapt`: the latest saved ears with one condition, diagnosed blind or confirmed by a second person."""
        return list(islice(self.visits.independent_cases(), limit))

    def _clean_up(self) -> None:
        """Finish any deletion, also one that a crash interrupted."""
        with self.database.reading() as connection:
            request = rows.load_setting(connection, NEEDS_SCRUB, None)
        held = self.media.sweep()
        if request:
            self.database.scrub()
            with self.database.writing() as connection:
                connection.execute(delete(schema.settings).filter_by(name=NEEDS_SCRUB, value=request))
        if held:
            raise StorageError("Another program has a deleted picture open.")


def _prepare(folder: Path) -> None:
    make_folder(folder)
    # A folder that serves other ends too, such as a home folder, keeps its mode. The records in it are still private.
    if all(path.name in (*OWN_NAMES, KEYS) for path in folder.iterdir()):
        folder.chmod(0o700)
    make_folder(folder / MEDIA)
    with suppress(FileExistsError):
        (folder / DATABASE).touch(0o600, exist_ok=False)  # SQLite gives its log the same mode
    (folder / MEDIA).chmod(0o700)
    (folder / DATABASE).chmod(0o600)

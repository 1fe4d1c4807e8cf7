"""A clinic's data folder."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

from platformdirs import user_data_path
from sqlalchemy import delete

from umbo.clinic.records import rows, schema
from umbo.clinic.records.database import DATABASE, Database
from umbo.clinic.records.drafts import Drafts
from umbo.clinic.records.entries import Settings
from umbo.clinic.records.errors import StorageError, reporting
from umbo.clinic.records.follow_ups import FollowUps
from umbo.clinic.records.media_files import MEDIA, MediaFiles, claim
from umbo.clinic.records.merges import Merges
from umbo.clinic.records.patients import NEEDS_SCRUB, Patients
from umbo.clinic.records.protocols import Protocols
from umbo.clinic.records.scratch import SCRATCH, sweep_scratch
from umbo.clinic.records.visit import LabelledPicture
from umbo.clinic.records.visits import Visits
from umbo.io.files import private_file, private_folder, restrict
from umbo.language import gettext

MODELS, RETIRED_MODELS = "models", "retired_models"


KEYS = "keys"
"""The server's secrets, which belong to this machine and go into no backup."""
OWN_NAMES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", MEDIA)


class Store:
    """Threads may share one, and processes may each open their own. What a method has returned is on the disk.

    with Store() as store:
        page = Reference(visit=new_id(), key=new_id(), edit=1)
        store.drafts.add_capture(page, NewCapture(...))
        draft = Draft(page, Entries(examiner="A. Nurse"))
        visit = store.drafts.save(draft, Signature(new_patient=Person(name="Ada Example")))
    """

    def __init__(self, folder: Path | None = None, *, create: bool = True) -> None:
        """Open the folder, by default the platform's, and bring its schema up to date."""
        self.folder = (folder or default_folder()).resolve()
        if not create and not (self.folder / DATABASE).is_file():
            raise StorageError(
                gettext('There are no records in "%(folder)s". Name the data folder with --data.', folder=self.folder)
            )
        with reporting():
            _prepare(self.folder)
        self.database = Database(self.folder / DATABASE)
        self.media = MediaFiles(self.folder, self.database)
        self.visits = Visits(self.database, self.media)
        self.drafts = Drafts(self.database, self.media)
        self.patients = Patients(self.database, self.media, self.clean_up)
        self.merges = Merges(self.database, self.media)
        self.follow_ups = FollowUps(self.database, self.media)
        self.protocols = Protocols(self.database)
        self.models = Models(self.database, self.media)
        with suppress(StorageError):  # records can be read on a full disk
            self.clean_up()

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

    def identifier_system(self) -> str:
        """The URI that tells this clinic's patient numbers from another's: as set, or else one made for its records."""
        with self.database.reading() as connection:
            own = f"urn:uuid:{rows.load_setting(connection, 'clinic_id', '')}"
            return str(rows.load_setting(connection, "identifier_system", "") or own)

    def learning_cases(self, limit: int = 2000) -> list[LabelledPicture]:
        """For `adapt`: the latest saved ears with one condition, diagnosed blind or confirmed by a second person."""
        return list(islice(self.visits.independent_cases(), limit))

    def clean_up(self) -> None:
        """Finish any deletion, also one that a crash interrupted."""
        with self.database.reading() as connection:
            request = rows.load_setting(connection, NEEDS_SCRUB, None)
        sweep_scratch(self.folder)
        held = self.media.sweep()
        if request:
            self.database.scrub()
            with self.database.writing() as connection:
                if rows.load_setting(connection, NEEDS_SCRUB, None) == request:  # or else another deletion came between
                    connection.execute(delete(schema.settings).filter_by(name=NEEDS_SCRUB))
        if held:
            raise StorageError(gettext("Another program has a deleted picture open."))


class Models:
    def __init__(self, database: Database, media: MediaFiles) -> None:
        self._database = database
        self._media = media

    def active(self) -> Path | None:
        """For `load_model`. None is the bundled model."""
        with self._database.reading() as connection:
            names = rows.load_setting(connection, MODELS, [])
        return self._media.path(names[-1]) if names else None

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


def default_folder() -> Path:
    return user_data_path("umbo", appauthor=False)


def _prepare(folder: Path) -> None:
    private_folder(folder)
    # A folder that serves other ends too, such as a home folder, keeps its mode. The records in it are still private.
    if all(path.name in (*OWN_NAMES, KEYS, SCRATCH) for path in folder.iterdir()):
        restrict(folder)
    private_folder(folder / MEDIA)
    restrict(folder / MEDIA)
    private_file(folder / DATABASE)  # SQLite gives its log the same mode

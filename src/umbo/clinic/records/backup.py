"""All records in one zip file, and back. The archive is not trusted, and no record that exists is deleted."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError
from rich.filesize import decimal

from umbo import __version__
from umbo.clinic.records.database import DATABASE, Database, connect
from umbo.clinic.records.errors import RecordError, reporting, result_code
from umbo.clinic.records.media_files import MEDIA, media_path
from umbo.clinic.records.patient import now
from umbo.clinic.records.schema import metadata
from umbo.clinic.records.scratch import RESTORING, backup_folder, sweep_scratch, work_folder
from umbo.clinic.records.store import MODELS, OWN_NAMES, RETIRED_MODELS, Store
from umbo.io.files import new_private_file, open_member, open_zip, private_folder, sync_folder
from umbo.language import gettext, ngettext
from umbo.progress import Progress, silently

ABOUT = "umbo-backup.json"
FORMAT = 1


_MOST_ABOUT_BYTES = 50_000_000


@dataclass(frozen=True, slots=True)
class BackupContents:
    path: Path
    patients: int
    visits: int
    files: int
    missing: int
    """Files that records name, but that were gone from the data folder."""

    @property
    def summary(self) -> str:
        counts = (
            ngettext("%(num)s patient", "%(num)s patients", self.patients),
            ngettext("%(num)s visit", "%(num)s visits", self.visits),
            ngettext("%(num)s file", "%(num)s files", self.files),
        )
        return ", ".join(counts)


class _Description(BaseModel):
    format: int
    missing: set[str] = set()


class _UnsoundError(Exception):
    """The zip is whole, but what it holds is no backup."""


def back_up(store: Store, target: Path | str, progress: Progress = silently) -> BackupContents:
    """Write a new file; in a folder, one named for the time. It has its name only once it is whole.

    A name that ends in a slash or has no extension is a folder's, so an unplugged drive never becomes a file.
    """
    archive = Path(target)
    if archive.is_dir() or not archive.suffix or str(target).endswith(("/", os.sep)):
        archive /= f"umbo-{now():%Y-%m-%d-%H%M%S}.zip"
    if archive.exists():
        raise RecordError(
            gettext('"%(archive)s" exists, and a backup replaces nothing. Name a new file.', archive=archive)
        )
    if not archive.parent.is_dir():
        raise RecordError(
            gettext(
                'There is no folder "%(folder)s" to write the backup to. '
                "Check that its drive is plugged in, or name a file that ends in .zip.",
                folder=archive.parent,
            )
        )
    with reporting(), backup_folder(store.folder, archive.parent) as work:
        snapshot, partial = work / DATABASE, work / "partial"
        # Not compressed: pictures and clips do not shrink, and restoring can then refuse a zip bomb outright.
        with new_private_file(partial) as file, ZipFile(file, "w", strict_timestamps=False) as zipped:
            missing = _copy_media(store.folder, snapshot, zipped, progress)
            zipped.write(snapshot, DATABASE)
            zipped.writestr(ABOUT, json.dumps({"format": FORMAT, "umbo": __version__, "missing": sorted(missing)}))
        contents = _contents_of(snapshot, archive, len(missing))
        partial.rename(archive)
        sync_folder(archive.parent)
    return contents


def restore(
    archive: Path, folder: Path, *, replace: bool = False, progress: Progress = silently
) -> tuple[BackupContents, Path | None]:
    """Returns what was restored and, with `replace`, the subfolder to which the earlier records were moved."""
    if not archive.is_file():
        raise RecordError(gettext('There is no backup file at "%(archive)s".', archive=archive))
    with reporting():
        _check_target(folder, replace)
        sweep_scratch(folder)
        with work_folder(folder, RESTORING) as staged:
            try:
                missing = _unpack(archive, staged, progress)
            except (BadZipFile, _UnsoundError) as error:
                raise RecordError(
                    gettext(
                        '"%(archive)s" is damaged, or is no backup of Umbo\'s. Nothing was restored.', archive=archive
                    )
                ) from error
            contents = _contents_of(staged / DATABASE, folder, missing)
            aside = _make_way(folder, replace)
            for name in (MEDIA, DATABASE):
                (staged / name).rename(folder / name)
        sync_folder(folder)
    return contents, aside


def _copy_media(root: Path, snapshot: Path, zipped: ZipFile, progress: Progress) -> set[str]:
    """Take snapshots until one names no file that was deleted meanwhile. Returns those that are lost."""
    copied: set[str] = set()
    missing: set[str] = set()
    while True:
        snapshot.unlink(missing_ok=True)
        with closing(connect(root / DATABASE)) as live:
            live.execute("VACUUM INTO ?", [str(snapshot.resolve())])  # which also leaves deleted text behind
        wanted = _named_files(snapshot) - copied
        with progress(gettext("Copying"), len(wanted)) as advance:
            for name in sorted(wanted):
                try:
                    zipped.write(media_path(root, name), f"{MEDIA}/{name}")
                    copied.add(name)
                except FileNotFoundError:
                    pass
                advance(1)
        if wanted - copied <= missing:
            return wanted - copied
        missing = wanted - copied


def _named_files(database: Path) -> set[str]:
    query = """
        SELECT file.value FROM captures, json_each(captures.pictures) AS file
        UNION SELECT original FROM captures WHERE original IS NOT NULL
        UNION SELECT picture FROM study_cases
        UNION SELECT clip FROM study_cases WHERE clip IS NOT NULL
        UNION SELECT outlined FROM study_cases WHERE outlined IS NOT NULL
        UNION SELECT file.value FROM settings, json_each(settings.value) AS file WHERE settings.name IN (?, ?)
    """
    with closing(connect(database)) as connection:
        return {str(name) for (name,) in connection.execute(query, [MODELS, RETIRED_MODELS])}


def _contents_of(database: Path, path: Path, missing: int) -> BackupContents:
    with closing(connect(database)) as connection:
        query = "SELECT (SELECT count(*) FROM patients WHERE merged_into IS NULL), (SELECT count(*) FROM visits)"
        counts = connection.execute(query).fetchone()
    return BackupContents(path, counts[0], counts[1], len(_named_files(database)) - missing, missing)


def _check_target(folder: Path, replace: bool) -> None:
    if not replace and _holds_records(folder):
        raise RecordError(
            gettext(
                '"%(folder)s" already holds records. '
                "Name another folder with --data, or add --replace to move them aside.",
                folder=folder,
            )
        )
    if (folder / DATABASE).exists() and _in_use(folder / DATABASE):
        raise RecordError(gettext('The records in "%(folder)s" are open. Stop `umbo serve` first.', folder=folder))


def _holds_records(folder: Path) -> bool:
    """A folder that was only ever served holds none."""
    if any(path.is_file() for path in (folder / MEDIA).rglob("*")) or (folder / MEDIA).is_file():
        return True
    if not (folder / DATABASE).exists():
        return (folder / f"{DATABASE}-wal").exists()
    try:
        with closing(connect(folder / DATABASE)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            tables -= {"alembic_version", "settings", "loose_media"}
            return any(
                name not in metadata.tables or connection.execute(f"SELECT 1 FROM {name}").fetchone() for name in tables
            )
    except sqlite3.Error:  # a damaged file may hold anything
        return True


def _in_use(database: Path) -> bool:
    try:
        with closing(connect(database, patience_s=0)) as connection:
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:  # a damaged file is not in use
        return result_code(error) == sqlite3.SQLITE_BUSY
    return False


def _make_way(folder: Path, replace: bool) -> Path | None:
    """Returns where the records went, if there were any."""
    _check_target(folder, replace)
    if not _holds_records(folder):
        with work_folder(folder, RESTORING) as unwanted:
            _move_records(folder, unwanted)
        return None
    aside = Path(mkdtemp(prefix=f"replaced-{now():%Y-%m-%d}-", dir=folder))
    _move_records(folder, aside)
    return aside


def _move_records(folder: Path, target: Path) -> None:
    for name in OWN_NAMES:
        if (folder / name).exists():
            (folder / name).rename(target / name)
    sync_folder(target)


def _unpack(archive: Path, staged: Path, progress: Progress) -> int:
    """Only the files that the database names, to paths of our own making. Returns how many the backup lacks."""
    with open_zip(archive) as zipped:
        members = zipped.infolist()
        size = sum(max(member.file_size, member.compress_size) for member in members)
        if size > archive.stat().st_size or any(member.compress_type != ZIP_STORED for member in members):
            raise BadZipFile("compressed or overlapping members")
        if size > (free := shutil.disk_usage(staged).free):
            raise RecordError(
                gettext(
                    "The backup needs %(size)s, and the disk has %(free)s. Free some space.",
                    size=decimal(size),
                    free=decimal(free),
                )
            )
        about = _description(zipped)
        if about.format > FORMAT:
            raise RecordError(gettext("This backup was made by a newer Umbo. Upgrade Umbo to restore it."))
        _extract(zipped, DATABASE, staged / DATABASE)
        named = _checked(staged / DATABASE)
        wanted = named - about.missing
        private_folder(staged / MEDIA)
        with progress(gettext("Restoring"), len(wanted)) as advance:
            for name in sorted(wanted):
                _extract(zipped, f"{MEDIA}/{name}", media_path(staged, name))
                advance(1)
    return len(named) - len(wanted)


def _description(zipped: ZipFile) -> _Description:
    with open_member(zipped, ABOUT) as file:
        try:
            return _Description.model_validate_json(file.read(_MOST_ABOUT_BYTES))
        except ValidationError as error:
            raise _UnsoundError("an unreadable description") from error


def _extract(zipped: ZipFile, member: str, path: Path) -> None:
    with open_member(zipped, member) as source, new_private_file(path) as file:
        shutil.copyfileobj(source, file)


def _checked(database: Path) -> set[str]:
    """The files that a sound database names, once it has today's schema."""
    try:
        with closing(connect(database)) as connection:
            code = "SELECT 1 FROM sqlite_master WHERE type NOT IN ('table', 'index') OR sql LIKE 'CREATE VIRTUAL%'"
            if (
                connection.execute(code).fetchone()
                or not connection.execute("SELECT * FROM alembic_version").fetchone()
                or connection.execute("PRAGMA integrity_check").fetchall() != [("ok",)]
                or connection.execute("PRAGMA foreign_key_check").fetchone()
            ):
                raise _UnsoundError("an unsound database")
        Database(database).close()
        with closing(connect(database)) as connection:
            for table in metadata.sorted_tables:
                if {row[1] for row in connection.execute(f"PRAGMA table_info({table.name})")} != set(table.c.keys()):
                    raise _UnsoundError("another schema")
            connection.execute("DELETE FROM loose_media")  # they are not in the backup
        named = _named_files(database)
    except sqlite3.DatabaseError as error:
        if result_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise
        raise _UnsoundError("an unreadable database") from error
    for name in named:
        media_path(database.parent, name)
    return named

"""All records in one zip file, consistent even while rooms are at work."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from umbo import __version__
from umbo.progress import Progress, silently
from umbo.records.database import DATABASE
from umbo.records.disk import new_file, reporting, sync_folder
from umbo.records.errors import RecordError
from umbo.records.fields import now
from umbo.records.media_files import MEDIA, media_path
from umbo.records.models import MODELS, RETIRED_MODELS
from umbo.records.store import Store

ABOUT = "umbo-backup.json"
FORMAT = 1


@dataclass(frozen=True, slots=True)
class Contents:
    path: Path
    patients: int
    visits: int
    files: int
    missing: int
    """Files that records name, but that were gone from the data folder."""

    @property
    def summary(self) -> str:
        counts = {"patient": self.patients, "visit": self.visits, "file": self.files}
        return ", ".join(f"{count} {thing}{'' if count == 1 else 's'}" for thing, count in counts.items())


def back_up(store: Store, archive: Path, progress: Progress = silently) -> Contents:
    """Write a new file; in a folder, one named for the time. It has its name only once it is whole."""
    if archive.is_dir():
        archive /= f"umbo-{now():%Y-%m-%d-%H%M%S}.zip"
    if archive.exists():
        raise RecordError(f'"{archive}" exists, and a backup replaces nothing. Name a new file.')
    if not archive.parent.is_dir():
        raise RecordError(f'There is no folder "{archive.parent}" to write the backup to.')
    with reporting(), TemporaryDirectory(prefix=".umbo-backup-", dir=archive.parent) as work:
        snapshot, partial = Path(work, DATABASE), Path(work, "partial")
        # Not compressed: pictures and clips do not shrink, and restoring can then refuse a zip bomb outright.
        with new_file(partial) as file, ZipFile(file, "w", strict_timestamps=False) as zipped:
            missing = _copy_media(store.folder, snapshot, zipped, progress)
            zipped.write(snapshot, DATABASE)
            zipped.writestr(ABOUT, json.dumps({"format": FORMAT, "umbo": __version__, "missing": sorted(missing)}))
        contents = contents_of(snapshot, archive, len(missing))
        partial.rename(archive)
        sync_folder(archive.parent)
    return contents


def _copy_media(root: Path, snapshot: Path, zipped: ZipFile, progress: Progress) -> set[str]:
    """Take snapshots until one names no file that was deleted meanwhile. Returns those that are lost."""
    copied: set[str] = set()
    missing: set[str] = set()
    while True:
        snapshot.unlink(missing_ok=True)
        with closing(sqlite3.connect(root / DATABASE, timeout=60)) as live:
            live.execute("VACUUM INTO ?", [str(snapshot.resolve())])  # which also leaves deleted text behind
        wanted = named_files(snapshot) - copied
        with progress("Copying", len(wanted)) as advance:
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


def named_files(database: Path) -> set[str]:
    query = """
        SELECT file.value FROM captures, json_each(captures.pictures) AS file
        UNION SELECT original FROM captures WHERE original IS NOT NULL
        UNION SELECT picture FROM study_cases
        UNION SELECT clip FROM study_cases WHERE clip IS NOT NULL
        UNION SELECT outlined FROM study_cases WHERE outlined IS NOT NULL
        UNION SELECT file.value FROM settings, json_each(settings.value) AS file WHERE settings.name IN (?, ?)
    """
    with closing(sqlite3.connect(database)) as connection:
        return {str(name) for (name,) in connection.execute(query, [MODELS, RETIRED_MODELS])}


def contents_of(database: Path, path: Path, missing: int) -> Contents:
    with closing(sqlite3.connect(database)) as connection:
        counts = connection.execute("SELECT (SELECT count(*) FROM patients), (SELECT count(*) FROM visits)").fetchone()
    return Contents(path, counts[0], counts[1], len(named_files(database)) - missing, missing)

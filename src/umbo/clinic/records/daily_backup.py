"""A sealed backup each day, on a drive that the owner chose."""

import re
import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from string import ascii_uppercase

from sqlalchemy import func, select

from umbo.clinic.records import schema
from umbo.clinic.records.backup import back_up, room_needed, too_little_room
from umbo.clinic.records.backup_settings import Daily, backup_settings, changing
from umbo.clinic.records.errors import RecordError, StorageError, reporting
from umbo.clinic.records.patient import new_id, now
from umbo.clinic.records.store import Store
from umbo.io.files import FOLDER_MODE
from umbo.language import gettext, speaking
from umbo.progress import Progress, silently

KEPT_DAYS = 7

_OVERDUE = timedelta(weeks=1)
_OWN_NAME = re.compile(r"umbo-daily-\d{4}-\d\d-\d\d-\d{6}\.zip\.age")
_MOUNT_POINTS = ("media/*", "media/*/*", "run/media/*/*", "mnt/*", "Volumes/*")


class DriveNotReadyError(StorageError):
    """It is unplugged or full, which costs little to find out again."""


def likely_drives(data: Path) -> list[Path]:
    """To choose from. The owner can type any other folder."""
    drives = []
    letters = [Path(f"{letter}:\\") for letter in ascii_uppercase] if data.drive else []
    for path in letters or [path for pattern in _MOUNT_POINTS for path in Path("/").glob(pattern)]:
        with suppress(OSError):
            if _is_another_drive(path, data) and (letters or path.is_mount()):
                drives.append(path)
    return drives


def choose_drive(data: Path, typed: str) -> None:
    """Nothing typed stops the daily backups.

    Only this makes Umbo's folder on the drive. So a stranger's drive under the same path gets nothing.
    """
    typed = typed.strip().strip("\"'")  # as Windows copies a path
    with changing(data) as settings:
        subfolder = settings.daily.subfolder or f"umbo-daily-{new_id()[:8]}"
        drive = Path(f"{typed}\\" if re.fullmatch("[A-Za-z]:", typed) else typed) if typed else None
        if drive:
            if settings.key is None:
                raise RecordError(gettext("Make a recovery key first, so that the backups are sealed."))
            if not (drive.is_absolute() and drive.is_dir()):
                raise RecordError(_not_found(drive))
            if not _is_another_drive(drive, data):
                raise RecordError(
                    gettext(
                        '"%(folder)s" is on this computer\'s own disk. Plug in another drive, and choose that.',
                        folder=drive,
                    )
                )
            (drive / subfolder).mkdir(FOLDER_MODE, exist_ok=True)
        settings.daily = Daily(drive=drive, subfolder=subfolder, last_good=settings.daily.last_good)


def is_due(data: Path) -> bool:
    daily = backup_settings(data).daily
    return daily.drive is not None and (daily.written_at is None or daily.written_at.date() != now().date())


def is_overdue(store: Store, last_good_at: datetime | None) -> bool:
    """Without any good backup, the week counts from the first visit."""
    with store.database.reading() as connection:
        first_s = connection.scalar(select(func.min(schema.visits.c.started_s)))
    since_s = last_good_at.timestamp() if last_good_at else first_s
    return since_s is not None and now().timestamp() - since_s > _OVERDUE.total_seconds()


def back_up_to_drive(store: Store, progress: Progress = silently) -> None:
    """What goes wrong is raised, and kept as `Daily.problem` until a try succeeds."""
    before = backup_settings(store.folder)
    if (daily := before.daily).drive is None:
        return
    folder = daily.drive / daily.subfolder
    try:
        with speaking("en"), reporting():
            if not (daily.drive.is_dir() and _is_another_drive(daily.drive, store.folder)):
                raise DriveNotReadyError(_not_found(daily.drive))
            if not folder.is_dir():
                raise DriveNotReadyError(
                    gettext(
                        'The drive at "%(folder)s" is not the one that you chose. To use it, press "Save folder".',
                        folder=daily.drive,
                    )
                )
            _make_room(folder, daily, room_needed(store))
            written = back_up(store, folder / f"umbo-daily-{now():%Y-%m-%d-%H%M%S}.zip.age", progress)
            with changing(store.folder) as settings:
                if (settings.daily.drive, settings.key) == (daily.drive, before.key):
                    settings.daily.written_at, settings.daily.problem = now(), written.shortfall
                    settings.daily.last_good = daily.last_good if written.missing else written.path.name
            _prune(folder, spared={written.path.name, settings.daily.last_good})
    except RecordError as error:
        if str(error) != daily.problem:
            with changing(store.folder) as settings:
                settings.daily.problem = str(error) if settings.daily.drive == daily.drive else ""
        raise


def _make_room(folder: Path, daily: Daily, needed: int) -> None:
    """The oldest daily backups go, but only if that is enough, and never the newest or the last good one."""
    spare = [path for path in _own_files(folder)[:-1] if path.name != daily.last_good]
    free = shutil.disk_usage(folder).free
    if free + sum(path.stat().st_size for path in spare) < needed:
        raise DriveNotReadyError(too_little_room(needed, free))
    while spare and free < needed:
        free += spare[0].stat().st_size
        spare.pop(0).unlink()


def _prune(folder: Path, spared: set[str]) -> None:
    """By days, so that pressing "Back up now" often costs no history."""
    days = {path: path.name.rpartition("-")[0] for path in _own_files(folder)}
    kept = sorted(set(days.values()))[-KEPT_DAYS:]
    for path, day in days.items():
        if day not in kept and path.name not in spared:
            path.unlink()


def _own_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(path for path in folder.iterdir() if _OWN_NAME.fullmatch(path.name) and path.is_file())


def _is_another_drive(folder: Path, data: Path) -> bool:
    system = Path(Path.home().anchor)
    return folder.stat().st_dev not in (data.stat().st_dev, system.stat().st_dev)


def _not_found(folder: Path) -> str:
    return gettext('Umbo cannot find "%(folder)s". Check that its drive is plugged in.', folder=folder)

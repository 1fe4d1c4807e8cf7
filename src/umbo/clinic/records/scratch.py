"""Folders for work in progress. They hold patients' data, so what a kill leaves of them is found and deleted."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from umbo.clinic.records.patient import new_id
from umbo.io.files import FOLDER_MODE, private_folder

SCRATCH = "scratch"
RESTORING, _BACKING_UP, _OTHER = ".restoring-", ".umbo-backup-", "tmp"
_ADDRESS = ".elsewhere"


@contextmanager
def work_folder(parent: Path, prefix: str = _OTHER) -> Iterator[Path]:
    """A new private folder, locked for as long as it is in use."""
    private_folder(parent)
    folder = parent / f"{prefix}{new_id()}"
    with _locked(folder):
        folder.mkdir(FOLDER_MODE)
        try:
            yield folder
        finally:
            # Windows deletes no file that a virus scanner holds. A later sweep does.
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def backup_folder(data: Path, target: Path) -> Iterator[Path]:
    """A work folder beside the backup, whose address the data folder keeps until it is gone."""
    _sweep(target, _BACKING_UP)
    address = data / SCRATCH / f"{new_id()}{_ADDRESS}"
    try:
        with work_folder(target.resolve(), _BACKING_UP) as folder:
            with suppress(OSError):  # records on a full disk need their backup most
                private_folder(address.parent)
                address.write_bytes(bytes(folder))
            yield folder
    finally:
        _follow(address)


def sweep_scratch(data: Path) -> None:
    """Delete the work folders that no process uses any more."""
    _sweep(data, RESTORING)
    _sweep(data / SCRATCH, _OTHER)
    for address in (data / SCRATCH).glob(f"*{_ADDRESS}"):
        _follow(address)


def _follow(address: Path) -> None:
    """An address on a drive that is unplugged waits for it."""
    with suppress(OSError):
        folder = Path(os.fsdecode(address.read_bytes()))
        _sweep(folder.parent, _BACKING_UP)
        if folder.parent.is_dir() and not folder.is_dir():
            address.unlink()


def _sweep(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*/"):
        with suppress(OSError), _locked(folder):  # a Timeout is one
            shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees the lock on a kill."""
    file = folder.with_name(f"{folder.name}.lock")
    lock = FileLock(file, thread_local=False).acquire(blocking=False)
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):
            file.unlink()

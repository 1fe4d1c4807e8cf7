"""How this computer backs up. It is kept beside the records and not in them, so a restored backup cannot undo it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, ValidationError

from umbo.clinic.records.errors import StorageError, reporting
from umbo.clinic.records.store import KEYS
from umbo.io.files import private_folder, replace_private_file
from umbo.language import gettext

_FILE = "backups.json"


class PublicKey(BaseModel):
    """The half of a recovery key that seals and cannot open."""

    recipient: str
    made_at: AwareDatetime


class Daily(BaseModel):
    drive: Path | None = None
    subfolder: str = ""
    """On the drive. No other installation has its name."""
    written_at: AwareDatetime | None = None
    last_good: str = ""
    """The name of the newest file that lacks nothing."""
    problem: str = ""
    """Of the last try, in English."""


class BackupSettings(BaseModel):
    key: PublicKey | None = None
    """Seals every backup."""
    waiting_key: PublicKey | None = None
    """Was shown, and has not been typed back."""
    own_identity: str = ""
    """Every sealed backup opens with this too, so that this computer can check and restore it."""
    last_good_at: AwareDatetime | None = None
    daily: Daily = Daily()


def backup_settings(data: Path) -> BackupSettings:
    path = data / KEYS / _FILE
    try:
        with reporting():
            return BackupSettings.model_validate_json(path.read_bytes()) if path.exists() else BackupSettings()
    except ValidationError:  # never taken for "no key", which would write the next backup unsealed
        raise StorageError(
            gettext('"%(path)s" is damaged. Delete it, and set up backups again in Settings.', path=path)
        ) from None


@contextmanager
def changing(data: Path) -> Iterator[BackupSettings]:
    """Stores what the block changes. The server and a command take turns."""
    with reporting():
        private_folder(data / KEYS)
        with FileLock(data / KEYS / f"{_FILE}.lock"):
            settings = backup_settings(data)
            yield settings
            replace_private_file(data / KEYS / _FILE, settings.model_dump_json().encode())

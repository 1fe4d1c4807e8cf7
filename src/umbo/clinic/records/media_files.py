"""Pictures and originals on the disk. A file is written before the row that names it, and deleted after."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from umbo.clinic.records.database import Database
from umbo.clinic.records.errors import StorageError, reporting
from umbo.clinic.records.patient import new_id
from umbo.clinic.records.schema import loose_media
from umbo.io.files import write_private_file
from umbo.language import gettext

MEDIA = "media"
_SUFFIX = r"\.[a-z0-9]{1,5}"
_NAME = re.compile(rf"[0-9a-f]{{32}}({_SUFFIX})?")
_LONGEST_WRITE_S = 3600


class MediaFiles:
    def __init__(self, root: Path, database: Database) -> None:
        self._root = root
        self._database = database

    def path(self, name: str) -> Path:
        """Of the file that a row names."""
        return media_path(self._root, name)

    @contextmanager
    def written(self, files: Sequence[tuple[Path | bytes, str]]) -> Iterator[list[Path]]:
        """Write contents with their suffixes. Those that the block does not `claim` are deleted again."""
        paths = [self.path(new_id() + suffix) for _, suffix in files]
        with self._database.writing() as connection:
            release(connection, paths, after_s=time.time() + _LONGEST_WRITE_S)
        try:
            with reporting():
                for path, (content, _) in zip(paths, files, strict=True):
                    write_private_file(path, content)
            yield paths
        finally:
            with suppress(StorageError):  # a later sweep finds them
                self.sweep(also=paths)

    def sweep(self, also: Iterable[Path] = ()) -> int:
        """Delete the loose files that are due. Returns how many wait for the next sweep: Windows keeps an open file."""
        due = (loose_media.c.delete_after_s <= time.time()) | loose_media.c.name.in_([path.name for path in also])
        with self._database.reading() as connection:
            if connection.scalar(select(loose_media.c.name).where(due)) is None:
                return 0
        held = []
        with self._database.writing() as connection:
            for name in connection.scalars(select(loose_media.c.name).where(due)):
                try:
                    (path := self.path(name)).unlink(missing_ok=True)
                except PermissionError:
                    held.append(path)
            connection.execute(delete(loose_media).where(due))
            release(connection, held)
        return len(held)


def claim(connection: Connection, paths: Sequence[Path]) -> None:
    """Keep these files, if the transaction commits."""
    claimed = connection.execute(delete(loose_media).where(loose_media.c.name.in_([path.name for path in paths])))
    if claimed.rowcount != len(paths) or not all(path.is_file() for path in paths):
        raise StorageError(gettext("Writing the capture took too long, so it was not stored. Try again."))


def release(connection: Connection, paths: Sequence[Path], after_s: float = 0.0) -> None:
    """Leave these files to the next sweep, if the transaction commits."""
    if paths:
        connection.execute(insert(loose_media), [{"name": path.name, "delete_after_s": after_s} for path in paths])


def media_path(root: Path, name: str) -> Path:
    """Names are checked, since the database may have come from someone else's backup."""
    if not _NAME.fullmatch(name):
        raise StorageError(gettext("The database names a file outside its media folder. Restore another backup."))
    return root / MEDIA / name[:2] / name


def suffix_of(file_name: str) -> str:
    found = re.search(rf"{_SUFFIX}\Z", file_name.lower())
    return found[0] if found else ""

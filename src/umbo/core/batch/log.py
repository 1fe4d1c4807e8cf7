"""The log of readings. It is a run's only state, so no kill can leave two files at odds."""

import hashlib
import json
import os
import sqlite3
import stat
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from umbo.core.pipeline.ear import Ear
from umbo.core.pipeline.predictor import name_of
from umbo.core.pipeline.reading import Reading

_SAMPLE_BYTES = 4096


_INDEX = """
CREATE TABLE latest (ear TEXT UNIQUE, start INTEGER, answer TEXT, name TEXT);
CREATE INDEX by_name ON latest (name);
CREATE INDEX by_answer ON latest (answer);
CREATE TABLE met (place TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
"""


class LoggedReading(Reading):
    ear_id: str
    """Stays when the ear is read again. The last line with an id is that ear's reading."""
    fingerprint: str
    """Of the files, the options and the model that gave this reading."""
    location: str | None = None
    """The file's whole path, only where `source` also names another file of the log. Folders may name patients."""

    @property
    def name(self) -> str:
        return self.location or self.source


class Log:
    """Lines are only added. Their index is built on opening, in a temporary file, so memory does not grow."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b")
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.executescript(_INDEX)
        self._file.seek(0)
        start = 0
        for line in self._file:
            if not line.endswith(b"\n"):  # a run was killed while it wrote this
                self._file.truncate(start)
                break
            with suppress(ValueError):  # the ear of a damaged line is read again
                self._note(_parsed(line), start)
            start += len(line)

    def new_id(self, place: str) -> str:
        """A run may meet a file twice, as when two rows give it different tympanograms. Each is an ear."""
        self._index.execute("INSERT INTO met VALUES (?, 1) ON CONFLICT(place) DO UPDATE SET times = times + 1", [place])
        [(times,)] = self._index.execute("SELECT times FROM met WHERE place = ?", [place])
        return place if times == 1 else f"{place}-{times}"

    def find(self, ear_id: str) -> LoggedReading | None:
        found = self._index.execute("SELECT start FROM latest WHERE ear = ?", [ear_id]).fetchone()
        return self._at(*found) if found else None

    def names_another_file(self, source: str, ear_id: str) -> bool:
        """As `1.jpg` does when it is given in two folders."""
        query = "SELECT 1 FROM latest WHERE name = ? AND ear NOT LIKE ?"
        return bool(self._index.execute(query, [ascii(source), f"{ear_id.partition('-')[0]}%"]).fetchone())

    def append(self, reading: LoggedReading) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._file.write(reading.to_json().encode() + b"\n")
        self._file.flush()
        self._note(reading, start)

    def answers(self) -> dict[str, int]:
        """How many ears have each answer, which is a status with its diagnosis, if any."""
        return dict(self._index.execute("SELECT answer, count(*) FROM latest GROUP BY answer ORDER BY 2 DESC, 1"))

    def latest(self, answer: str | None = None) -> Iterator[LoggedReading]:
        """Each ear's last reading, in the order in which the ears were first read."""
        where, values = ("", []) if answer is None else ("WHERE answer = ?", [answer])
        for (start,) in self._index.execute(f"SELECT start FROM latest {where} ORDER BY rowid", values):
            yield self._at(start)

    def close(self) -> None:
        self._index.close()
        self._file.close()

    def _at(self, start: int) -> LoggedReading:
        self._file.seek(start)
        return _parsed(self._file.readline())

    def _note(self, reading: LoggedReading, start: int) -> None:
        self._index.execute(
            "INSERT INTO latest VALUES (?, ?, ?, ?) ON CONFLICT(ear)"
            " DO UPDATE SET start = excluded.start, answer = excluded.answer, name = excluded.name",
            [reading.ear_id, start, f"{reading.status} {reading.diagnosis}", ascii(reading.name)],
        )


def place_of(ear: Ear) -> str:
    """The same for an ear's files however their paths are spelled, and whatever is said about them."""
    return _digest([_real(name_of(source)) for source in ear.sources] or ear.name)


def fingerprint_of(ear: Ear, edition: str) -> str:
    """Changes with anything that could change the reading."""
    files = [_state(Path(name_of(source))) for source in ear.sources]
    tympanogram = ear.tympanogram and ear.tympanogram.model_dump()
    return _digest([edition, files, ear.side, ear.age_months, tympanogram, ear.rule, ear.refusal or ear.notice])


def _real(path: str) -> str:
    try:
        real = os.path.normcase(os.path.realpath(path))
    except (OSError, ValueError):  # no file can have this name
        return path
    # macOS finds a file whatever its case and the form of its accents, which `normcase` does not know.
    return unicodedata.normalize("NFC", real).lower() if sys.platform == "darwin" else real


def _state(path: Path) -> object:
    """Uncompressed pictures from one camera share their size, and unpacked ones their time. The sample differs."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        with path.open("rb") as file:
            file.seek(status.st_size // 2)
            return status.st_size, status.st_mtime_ns, hashlib.sha256(file.read(_SAMPLE_BYTES)).hexdigest()
    except (OSError, ValueError):
        return None


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def _parsed(line: bytes) -> LoggedReading:
    return LoggedReading.model_validate(json.loads(line))  # Pydantic's own parser refuses some file names

"""Tell which ear a logged reading is of, and whether it would still come out the same."""

import hashlib
import os
import stat
import sys
import unicodedata
from pathlib import Path

from umbo.reading.ear import Ear
from umbo.reading.reader import name_of

_SAMPLE_BYTES = 4096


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

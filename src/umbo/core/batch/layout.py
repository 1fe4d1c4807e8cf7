"""The names in the folder that `--out` fills."""

import hashlib
import re
from pathlib import PurePath

LOG = "readings.jsonl"
TABLE = "readings.csv"
CONTACT_SHEET = "index.html"
REGISTER = "register.html"
REGISTER_TABLE = "register.csv"
REGISTER_MARK = ".umbo-register"
MORE_SHEETS = "contact-sheets"
PICTURES = "best-frames"
LOCK = ".umbo-lock"


def picture_name(picture: bytes, source: str, suffix: str) -> str:
    """Named after its source, and such that no different picture gets the same name."""
    stem = re.sub(r"[^\w-]+", "_", PurePath(source).stem)[:40]
    return f"{stem}-{hashlib.sha256(picture).hexdigest()[:10]}.{suffix}"

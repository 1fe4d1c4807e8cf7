"""Finding the photos and clips in a folder."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from umbo.io.media.formats import HEAD_BYTES, MEDIA_SUFFIXES, OtherFormat, format_of
from umbo.language import N_

OWN_PICTURES_MARK = ".umbo-pictures"
"""A file that marks a folder of pictures that Umbo drew on. They are no ears, so a search passes the folder by."""

CLOUD_PLACEHOLDER = N_("not downloaded from the cloud")

_PLACEHOLDER_SUFFIXES = frozenset({".icloud", ".cloud", ".cloudf", ".nextcloud", ".owncloud"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"})
_HIDDEN_ON_WINDOWS = 0x2  # FILE_ATTRIBUTE_HIDDEN


def find_media(folder: Path, skipped: Counter[str] | None = None) -> Iterator[Path]:
    """Every photo and clip below a folder, in sorted order, without what is hidden and Umbo's own pictures.

    A broken file with a media suffix is included, as is a folder that cannot be listed,
    so that opening it tells the user what is wrong. `skipped` counts the other files by kind.
    """
    return _walk(Path(folder), frozenset(), Counter() if skipped is None else skipped)


def _walk(folder: Path, ancestors: frozenset[str], skipped: Counter[str]) -> Iterator[Path]:
    real_path = os.path.realpath(folder)
    if real_path in ancestors:
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, _is_hidden(entry)) for entry in listing)
    except OSError:
        yield folder
        return
    for name, is_hidden in entries:
        path = folder / name
        suffix = path.suffix.lower()
        if suffix in _PLACEHOLDER_SUFFIXES and not os.path.isdir(path):  # noqa: PTH112
            skipped[CLOUD_PLACEHOLDER] += 1
        elif is_hidden:
            if suffix in MEDIA_SUFFIXES and not name.startswith("._"):  # macOS keeps a file's attributes in those
                skipped[N_("hidden")] += 1
        elif os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise
            if not os.path.lexists(path / OWN_PICTURES_MARK):
                yield from _walk(path, ancestors | {real_path}, skipped)
        elif suffix in MEDIA_SUFFIXES or holds_media(path):
            yield path
        else:
            skipped[suffix or N_("without a suffix")] += 1


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
        return True
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) if os.name == "nt" else 0
    return bool(attributes & _HIDDEN_ON_WINDOWS)


def holds_media(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return format_of(file.read(HEAD_BYTES)) not in (None, OtherFormat.AUDIO, OtherFormat.DICOM_INDEX)
    except OSError:
        return False

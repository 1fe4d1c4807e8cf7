"""The folder that a Wi-Fi camera saves to. It is only ever read.

It is watched for one visit at a time, and a file belongs to the visit during which it began to arrive.
"""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from umbo.clinic.records import NotFoundError
from umbo.clinic.records.errors import reporting
from umbo.clinic.records.patient import new_id
from umbo.clinic.records.store import KEYS
from umbo.errors import UmboError
from umbo.io.files import private_folder, written_whole
from umbo.io.media import MediaError, open_media
from umbo.io.media.formats import MEDIA_SUFFIXES
from umbo.language import gettext

MOST_FILES = 20_000
_PHOTO_REST_S, _CLIP_REST_S = 0.7, 5  # without a change. Some clips open well before they are whole
_GIVE_UP_S = 20
_CHECKED_SIZE = 64
_LAPSE_S = 600  # after so long without its room, what arrived may be anybody's


class _State(NamedTuple):
    inode: int
    size: int
    changed_ns: int


@dataclass(slots=True)
class Offer:
    path: Path
    state: _State
    since_s: float
    id: str = field(default_factory=new_id)
    digest: bytes | None = None
    """Of its content, once it is whole."""
    problem: str = ""
    is_answered: bool = False


class CameraFolder:
    def __init__(self, data: Path, clock: Callable[[], float] = time.time) -> None:
        self._data, self._clock = data, clock
        self._setting = data / KEYS / "camera-folder"  # a restored backup must not choose a folder
        self._lock = threading.Lock()
        self._watch: _Watch | None = None
        self._answered: set[bytes | None] = set()

    @property
    def path(self) -> Path | None:
        with suppress(FileNotFoundError):
            return Path(os.fsdecode(self._setting.read_bytes()))
        return None

    def choose(self, typed: str) -> None:
        """Nothing typed stops the watching."""
        typed = typed.strip().strip("\"'")  # as Windows copies a path
        folder = self._checked(typed) if typed else None
        with self._lock, reporting():
            self._watch = None
            if folder is None:
                self._setting.unlink(missing_ok=True)
            else:
                private_folder(self._setting.parent)
                with written_whole(self._setting) as file:
                    file.write(os.fsencode(folder))

    def begin(self, visit: str) -> None:
        """Watch for this visit from now on. What is in the folder already is never offered to it."""
        with self._lock:
            if not self._is_watching(visit):
                self._watch = _Watch(self._chosen(), visit, self._clock())

    def is_taken(self, visit: str) -> bool:
        """Whether the folder is being watched for another visit."""
        watch = self._watch
        return watch is not None and watch.visit != visit

    def next_offer(self, visit: str, answered: Collection[str] = ()) -> Offer | None:
        """The earliest new file that is whole, or that has a `problem`. It is offered until it is `answered`."""
        with self._lock:
            if self.is_taken(visit):
                return None
            if self._watch is None or not self._is_watching(visit):
                self._watch = _Watch(self._chosen(), visit, self._clock())
            for offer in self._watch.offers.values():
                if offer.id in answered and not offer.is_answered:
                    offer.is_answered = True
                    self._answered.add(offer.digest or b"")
            self._watch.look(self._clock())
            waiting = (offer for offer in self._watch.offers.values() if not offer.is_answered)
            return next((o for o in waiting if (o.digest or o.problem) and o.digest not in self._answered), None)

    def open(self, offer_id: str) -> BinaryIO:
        with self._lock:
            for offer in self._watch.offers.values() if self._watch else ():
                with suppress(OSError):
                    if offer.id == offer_id and offer.digest and _state_of(offer.path) == offer.state:
                        return offer.path.open("rb")
        raise NotFoundError(gettext("The camera's file has been changed or removed."))

    def _is_watching(self, visit: str) -> bool:
        watch = self._watch
        return watch is not None and watch.visit == visit and self._clock() - watch.looked_s < _LAPSE_S

    def _chosen(self) -> Path:
        if (folder := self.path) is None:
            raise NotFoundError(gettext("No camera folder is chosen in the settings."))
        return folder

    def _checked(self, typed: str) -> Path:
        folder = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path.expanduser can raise
        if not folder.is_absolute() or not os.path.isdir(folder):  # noqa: PTH112 - so can Path.is_dir
            raise UmboError(
                gettext('There is no folder "%(folder)s" on this computer. Give its whole path.', folder=typed)
            )
        folder = folder.resolve()
        if folder.is_relative_to(self._data) or self._data.is_relative_to(folder):
            raise UmboError(gettext("That folder holds Umbo's records. Choose one that only the camera saves to."))
        _files_in(folder)
        return folder


class _Watch:
    def __init__(self, folder: Path, visit: str, now_s: float) -> None:
        self.folder, self.visit, self.looked_s = folder, visit, now_s
        self.offers: dict[str, Offer] = {}
        self._earlier = dict(_states_of(_files_in(folder)))
        self._earlier_states = set(self._earlier.values())

    def look(self, now_s: float) -> None:
        self.looked_s, files = now_s, _files_in(self.folder)
        # A file is often written under a passing name, such as "7.jpg.part", and renamed when it is whole.
        renamed = {self._earlier[name].inode for name in self._earlier.keys() - files if not _is_media(name)} - {0}
        self._earlier = {name: state for name, state in self._earlier.items() if name in files}
        self.offers = {name: offer for name, offer in self.offers.items() if name in files}
        new = [name for name in files - self._earlier.keys() if _is_media(name)]
        for name, state in sorted(_states_of(new), key=lambda found: (found[1].changed_ns, found[0])):
            offer = self.offers.get(name)
            if state in self._earlier_states or state.inode in renamed:
                self._earlier[name] = state
            elif offer is None or (offer.state != state and not (offer.is_answered and offer.digest)):
                self.offers[name] = Offer(Path(name), state, now_s)
            elif not (offer.digest or offer.problem):
                _check(offer, now_s - offer.since_s)


def _check(offer: Offer, rested_s: float) -> None:
    if rested_s < _PHOTO_REST_S:
        return
    try:
        with open_media(offer.path) as media:
            if media.is_clip and rested_s < _CLIP_REST_S:
                return
            for frame in islice(media.frames(), 1):
                frame.rgb(_CHECKED_SIZE)
    except MediaError as error:
        offer.problem = str(error) if rested_s >= _GIVE_UP_S else ""
        return
    with suppress(OSError), offer.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
        offer.digest = digest if _state_of(offer.path) == offer.state else None


def _is_media(name: str) -> bool:
    path = Path(name)
    return path.suffix.lower() in MEDIA_SUFFIXES and not path.name.startswith(".")


def _state_of(path: str | Path) -> _State:
    found = os.lstat(path)
    return _State(found.st_ino, found.st_size, found.st_mtime_ns)


def _states_of(names: Collection[str]) -> Iterator[tuple[str, _State]]:
    for name in names:
        with suppress(OSError):  # it has just gone
            yield name, _state_of(name)


def _files_in(folder: Path) -> set[str]:
    """In subfolders too, such as one for each day. No link is followed, since it may lead out of the folder."""
    files, folders = set[str](), [str(folder)]
    for below in folders:
        try:
            with os.scandir(below) as entries:
                for entry in entries:
                    if entry.is_file(follow_symlinks=False):
                        files.add(entry.path)
                    elif entry.is_dir() and not entry.name.startswith(".") and os.path.realpath(entry) == entry.path:
                        folders.append(entry.path)
                    if len(files) + len(folders) > MOST_FILES + 1:
                        raise UmboError(
                            gettext(
                                "The camera folder holds over %(most)s files. Move the old ones elsewhere.",
                                most=MOST_FILES,
                            )
                        )
        except OSError as error:
            if below == folders[0]:
                raise UmboError(
                    gettext("The camera folder cannot be read: %(cause)s.", cause=error.strerror)
                ) from error
    return files

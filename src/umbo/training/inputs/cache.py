"""Each file's chosen frames, on disk. A file is decoded once, however many epochs, folds and restarts follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from umbo import __version__
from umbo.arrays import Rgb
from umbo.datasets.landmarks import Landmarks
from umbo.datasets.signature import Print, Signature
from umbo.errors import UmboError
from umbo.files import written_whole
from umbo.media import MediaError
from umbo.model.card import Intake
from umbo.model.model import load_model
from umbo.model.runtime import on_all_cores
from umbo.model.scout import Scout
from umbo.progress import Progress, counted
from umbo.training.inputs.opening import Facts, Opened, open_once
from umbo.training.inputs.packing import packed, unpacked
from umbo.training.workspace import key_of

_IN_MEMORY_BYTES = 256 << 20
_ERRORS_NAMED = 10


@dataclass(frozen=True, slots=True)
class Entry:
    file: Path
    facts: Facts

    def pictures(self, kind: str) -> list[Rgb]:
        """The `view`s, the whole `frame`s or the `thumbnail`."""
        with np.load(self.file) as stored:
            return [unpacked(stored[name]) for name in stored.files if name.startswith(kind)]

    def signature(self) -> Signature:
        with np.load(self.file) as stored:
            prints = tuple(
                Print(stored[f"likeness{at}"], Landmarks(stored[f"points{at}"], stored[f"descriptors{at}"]))
                for at in range(sum(name.startswith("likeness") for name in stored.files))
            )
            return Signature(prints, stored["digest"].tobytes(), b"", self.facts.obstacle)


@dataclass
class Views:
    """Each row's views as one array. The first quarter of a gigabyte stays in memory."""

    entries: Sequence[Entry]
    _held: dict[int, Rgb] = field(default_factory=dict)
    _bytes: int = 0

    def __getitem__(self, row: int) -> Rgb:
        if row in self._held:
            return self._held[row].copy()
        views = np.stack(self.entries[row].pictures("view"))
        if self._bytes + views.nbytes <= _IN_MEMORY_BYTES:
            self._held[row], self._bytes = views.copy(), self._bytes + views.nbytes
        return views


@dataclass(frozen=True)
class Frames:
    entries: Sequence[Entry]

    def __getitem__(self, row: int) -> list[Rgb]:
        return self.entries[row].pictures("frame")


def fill_cache(
    paths: Sequence[Path], folder: Path, intake: Intake, *, whole_frames: bool, most_bytes: float, progress: Progress
) -> list[Entry]:
    """An entry for each path. The pictures take `most_bytes` at most, in equal shares."""
    scout = Scout(load_model())
    terms = (__version__, scout.model.file.identity, intake.model_dump_json(), whole_frames, most_bytes)
    files = [folder / f"{key_of(terms, _version_of(path))}.npz" for path in paths]
    sources = dict(zip(files, paths, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(folder.iterdir()) - set(files):
        stale.unlink()

    def entry_for(file: Path) -> Entry | str:
        try:
            if not file.exists():
                opened = open_once(sources[file], intake, scout, whole_frames=whole_frames)
                _store(opened, file, most_bytes / len(sources))
        except MediaError as error:
            return f"{sources[file]}: {error}"
        with np.load(file) as stored:
            return Entry(file, Facts.model_validate_json(stored["facts"].tobytes()))

    found = list(counted(on_all_cores(entry_for, sources), progress, "Checking", len(sources)))
    if errors := [one for one in found if isinstance(one, str)]:
        named = "\n".join(errors[:_ERRORS_NAMED])
        raise UmboError(
            f"{len(errors)} of the files cannot be opened. Remove them, or train on the manifest that umbo audit "
            f"writes. The others need no second check.\n{named}"
        )
    entries = {one.file: one for one in found if isinstance(one, Entry)}
    return [entries[file] for file in files]


def _version_of(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def _store(opened: Opened, file: Path, most_bytes: float) -> None:
    arrays: dict[str, Any] = {
        "facts": np.frombuffer(opened.facts.model_dump_json().encode(), np.uint8),
        "digest": np.frombuffer(opened.signature.digest, np.uint8),
        "thumbnail": opened.thumbnail,
    }
    for at, one in enumerate(opened.signature.prints):
        arrays |= {f"likeness{at}": one.likeness, f"points{at}": one.landmarks.points}
        arrays[f"descriptors{at}"] = one.landmarks.descriptors
    kind, pictures = ("frame", opened.frames) if opened.frames else ("view", opened.views)
    arrays |= {f"{kind}{at}": picture for at, picture in enumerate(packed(pictures, most_bytes))}
    with written_whole(file) as stream:
        np.savez(stream, **arrays)

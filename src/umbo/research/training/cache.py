"""Each file's chosen frames, and other results that outlive a kill. A file is decoded once for all epochs and folds."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from umbo import __version__
from umbo.arrays import Integers, Rgb
from umbo.core.imaging.fingerprint import perceptual_hash
from umbo.core.imaging.sampling import equal_width
from umbo.core.model.card import InputSpec
from umbo.core.model.detector import Detector
from umbo.core.model.model import load_model
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.keyframes import FULL_SIDE
from umbo.core.pipeline.prediction import Obstacle, SegmentDetection
from umbo.core.pipeline.predictor import detected
from umbo.core.pipeline.selection import inputs_of, select_frames
from umbo.errors import UmboError
from umbo.io.files import written_whole
from umbo.io.media import MediaError, open_media
from umbo.progress import Progress, counted
from umbo.research.datasets.signature import Landmarks, Print, Signature, signature_of
from umbo.research.evaluation.overlap import thumbnail_of
from umbo.values import Value

_QUALITIES = (95, 85, 70)
_FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)

_IN_MEMORY_BYTES = 256 << 20
_ERRORS_NAMED = 10


class FileSummary(Value):
    """What the detector and the decoder said of a file, so that a reading needs neither again."""

    size: tuple[int, int]
    duration_s: float | None
    best_frame_s: float
    obstacle: Obstacle | None
    segments: tuple[SegmentDetection, ...]
    """The clearest alone, whose frames are cached."""
    other_segments: int
    hashes: tuple[str, ...]
    """Of each chosen frame, in hexadecimal."""


@dataclass(frozen=True, slots=True)
class DecodedFile:
    summary: FileSummary
    signature: Signature
    thumbnail: Rgb
    """Of the best frame's field, for the check on near-copies."""
    views: list[Rgb]
    frames: list[Rgb]


@dataclass(frozen=True, slots=True)
class CacheEntry:
    file: Path
    summary: FileSummary

    def pictures(self, kind: str) -> list[Rgb]:
        """The `view`s, the whole `frame`s or the `thumbnail`."""
        with np.load(self.file) as stored:
            return [unpacked(stored[name]) for name in stored.files if name.startswith(kind)]

    def signature(self) -> Signature:
        with np.load(self.file) as stored:
            prints = tuple(
                Print(stored[f"embedding{at}"], Landmarks(stored[f"points{at}"], stored[f"descriptors{at}"]))
                for at in range(sum(name.startswith("embedding") for name in stored.files))
            )
            return Signature(prints, stored["digest"].tobytes(), b"", self.summary.obstacle)


@dataclass
class CachedViews:
    """Each row's views as one array. The first quarter of a gigabyte stays in memory."""

    entries: Sequence[CacheEntry]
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
class CachedFrames:
    entries: Sequence[CacheEntry]

    def __getitem__(self, row: int) -> list[Rgb]:
        return self.entries[row].pictures("frame")


def fill_cache(
    paths: Sequence[Path], folder: Path, spec: InputSpec, *, whole_frames: bool, most_bytes: float, progress: Progress
) -> list[CacheEntry]:
    """An entry for each path. The pictures take `most_bytes` at most, in equal shares."""
    detector = Detector(load_model())
    terms = (
        __version__,
        FileSummary.model_json_schema(),
        detector.model.file.identity,
        spec.model_dump_json(),
        whole_frames,
        most_bytes,
    )
    files = [folder / f"{key_of(terms, _version_of(path))}.npz" for path in paths]
    sources = dict(zip(files, paths, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(folder.iterdir()) - set(files):
        stale.unlink()

    def entry_for(file: Path) -> CacheEntry | str:
        try:
            if not file.exists():
                decoded = decode_file(sources[file], spec, detector, whole_frames=whole_frames)
                _store(decoded, file, most_bytes / len(sources))
        except MediaError as error:
            return f"{sources[file]}: {error}"
        with np.load(file) as stored:
            return CacheEntry(file, FileSummary.model_validate_json(stored["summary"].tobytes()))

    found = list(counted(on_all_cores(entry_for, sources), progress, "Checking", len(sources)))
    if errors := [one for one in found if isinstance(one, str)]:
        named = "\n".join(errors[:_ERRORS_NAMED])
        raise UmboError(
            f"{len(errors)} of the files cannot be opened. Remove them, or train on the manifest that umbo audit "
            f"writes. The others need no second check.\n{named}"
        )
    entries = {one.file: one for one in found if isinstance(one, CacheEntry)}
    return [entries[file] for file in files]


def _version_of(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def decode_file(path: Path, spec: InputSpec, detector: Detector, *, whole_frames: bool) -> DecodedFile:
    """The frames are those that a reading would take. A file that it would refuse gives its best frame."""
    with open_media(path) as media:
        selection = select_frames(media, detector, spec)
    best, inputs = selection.best, inputs_of(selection, spec, detector)
    summary = FileSummary(
        size=best.size,
        duration_s=selection.duration_s,
        best_frame_s=best.frame.time_s,
        obstacle=selection.obstacle,
        segments=tuple(detected(one, inputs, detector) for one in selection.clearest_first[:1]),
        other_segments=len(selection.segments[1:]) + selection.segments_dropped,
        hashes=tuple(perceptual_hash(frame.standard.pixels).hex() for frame in inputs),
    )
    scored_frames = [frame.keyframe.scored for frame in inputs if frame.keyframe] or [best]
    return DecodedFile(
        summary,
        replace(signature_of(selection, detector), picture=b""),
        thumbnail_of(best.view.pixels),
        [frame.view.pixels for frame in inputs],
        [scored.frame.rgb(FULL_SIDE) for scored in scored_frames] if whole_frames else [],
    )


def _store(decoded: DecodedFile, file: Path, most_bytes: float) -> None:
    arrays: dict[str, Any] = {
        "summary": np.frombuffer(decoded.summary.model_dump_json().encode(), np.uint8),
        "digest": np.frombuffer(decoded.signature.digest, np.uint8),
        "thumbnail": decoded.thumbnail,
    }
    for at, one in enumerate(decoded.signature.prints):
        arrays |= {f"embedding{at}": one.embedding, f"points{at}": one.landmarks.points}
        arrays[f"descriptors{at}"] = one.landmarks.descriptors
    kind, pictures = ("frame", decoded.frames) if decoded.frames else ("view", decoded.views)
    arrays |= {f"{kind}{at}": picture for at, picture in enumerate(packed(pictures, most_bytes))}
    with written_whole(file) as stream:
        np.savez(stream, **arrays)


def packed(pictures: Sequence[Rgb], most_bytes: float) -> list[Integers]:
    """Exact if they fit. Otherwise as JPEG, and as a last resort fewer of them, though never none."""
    kept = list(pictures)
    for quality in _QUALITIES:
        if _size(kept) <= most_bytes:
            return kept
        options = [cv2.IMWRITE_JPEG_QUALITY, quality, *_FULL_COLOUR]
        kept = [cv2.imencode(".jpg", cv2.cvtColor(one, cv2.COLOR_RGB2BGR), options)[1] for one in pictures]
    count = max(1, int(most_bytes // max(one.nbytes for one in kept))) if kept else 0
    return kept if _size(kept) <= most_bytes else [kept[at] for at in equal_width(len(kept), count)]


def unpacked(picture: Integers) -> Rgb:
    return picture if picture.ndim == 3 else np.asarray(cv2.imdecode(picture, cv2.IMREAD_COLOR_RGB))


def _size(pictures: Sequence[Integers]) -> int:
    return sum(picture.nbytes for picture in pictures)


def key_of(*parts: object) -> str:
    """A file name that changes with any of the parts."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def remember(file: Path, text: str) -> None:
    with written_whole(file) as stream:
        stream.write(text.encode())


def remembered(file: Path, work: Callable[[], str]) -> str:
    """The text in `file`. The first time, it comes from `work`."""
    if not file.exists():
        remember(file, work())
    return file.read_text(encoding="utf-8")

"""What is kept of a file in order to recognise its ear elsewhere: about 35 kB a frame."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from umbo.arrays import Floats
from umbo.datasets.landmarks import Landmarks, landmarks_of
from umbo.media import Frame, open_media
from umbo.media.encoding import as_jpeg
from umbo.model.card import Intake
from umbo.model.model import load_model
from umbo.model.scout import Scout
from umbo.reading.gathering import Gathering, Obstacle, gather_photo
from umbo.reading.glance import Glance
from umbo.reading.watching import gather_clip
from umbo.view.crop import View
from umbo.view.spread import Spread

_PICTURE_SIDE = 176
_SHORTEST_SLOT_S = 0.4
_MOST_FRAMES = 96


@dataclass(frozen=True, slots=True)
class Print:
    """One frame. `likeness` finds candidates, and `landmarks` decide."""

    likeness: Floats
    landmarks: Landmarks


@dataclass(frozen=True, slots=True)
class Signature:
    prints: tuple[Print, ...]
    """Empty for a blank file."""
    digest: bytes
    """Of the best frame's pixels."""
    picture: bytes
    """The best frame as a small JPEG."""
    obstacle: Obstacle | None


def signature_of(gathering: Gathering, scout: Scout | None = None) -> Signature:
    """From the frames that were chosen for reading. For a clip, `signature_of_file` keeps many more."""
    seen = [(look.glance.view, look.sighting.likeness) for look in gathering.looks]
    if not seen:
        view = gathering.best.view
        seen = [(view, (scout or Scout(load_model())).sight(view.pixels).likeness)]
    return _signature(gathering, seen)


def signature_of_file(path: Path, scout: Scout) -> Signature:
    """Raises `MediaError` when the file cannot be opened."""
    return gather_and_sign(path, scout)[1]


def gather_and_sign(path: Path, scout: Scout, intake: Intake | None = None) -> tuple[Gathering, Signature]:
    """Both from one decoding. The gathering is what a model with that intake reads from."""
    views: Spread[View] = Spread(_MOST_FRAMES, _SHORTEST_SLOT_S)

    def keep(glance: Glance) -> None:
        views.offer(glance.frame.time_s, glance.quality.score, lambda: glance.view)

    with open_media(path) as media:
        if not media.is_clip:
            gathering = gather_photo(next(media.frames()), scout)
            return gathering, signature_of(gathering, scout)
        gathering = gather_clip(media, scout, intake, on_glance=keep)
    sighted = [(view, scout.sight(view.pixels)) for view in views.kept]
    # The room and the title card are the same in every clip from a clinic.
    in_the_ear = [(view, sighting) for view, sighting in sighted if sighting.is_ear]
    return gathering, _signature(gathering, [(view, sighting.likeness) for view, sighting in in_the_ear or sighted])


def _signature(gathering: Gathering, seen: Sequence[tuple[View, Floats]]) -> Signature:
    best = gathering.best
    return Signature(
        prints=tuple(Print(likeness, found) for view, likeness in seen if (found := landmarks_of(view))),
        digest=hashlib.sha256(best.pixels.tobytes()).digest(),
        picture=as_jpeg(Frame.from_rgb(best.pixels).rgb(_PICTURE_SIDE), quality=80),
        obstacle=gathering.obstacle,
    )

"""One pass over a file, for all that training will ever need of it."""

from dataclasses import dataclass, replace
from pathlib import Path

from umbo.arrays import Rgb
from umbo.datasets.signature import Signature, signature_of
from umbo.evaluation.overlap import thumbnail_of
from umbo.media import open_media
from umbo.model.card import Intake, Value
from umbo.model.scout import Scout
from umbo.reading.evidence import Scores
from umbo.reading.gathering import Obstacle, gather_photo
from umbo.reading.glance import FULL_SIDE
from umbo.reading.stays import shows_drum
from umbo.reading.watching import gather_clip, shots_of
from umbo.view.fingerprint import perceptual_hash


class Facts(Value):
    """What the scout and the decoder said of a file, so that a reading needs neither again."""

    size: tuple[int, int]
    duration_s: float | None
    best_frame_s: float
    obstacle: Obstacle | None
    shows_drum: bool
    scores: Scores
    hashes: tuple[str, ...]
    """Of each chosen frame, in hexadecimal."""


@dataclass(frozen=True, slots=True)
class Opened:
    facts: Facts
    signature: Signature
    thumbnail: Rgb
    """Of the best frame's field, for the check on near-copies."""
    views: list[Rgb]
    frames: list[Rgb]


def open_once(path: Path, intake: Intake, scout: Scout, *, whole_frames: bool) -> Opened:
    """The frames are those that a reading would take. A file that it would refuse gives its best frame."""
    with open_media(path) as media:
        gathering = gather_clip(media, scout, intake) if media.is_clip else gather_photo(next(media.frames()), scout)
        duration_s = media.duration_s or None if media.is_clip else 0.0
    best, shots = gathering.best, shots_of(gathering, intake, scout)
    quality = best.quality
    facts = Facts(
        size=best.size,
        duration_s=duration_s,
        best_frame_s=best.frame.time_s,
        obstacle=gathering.obstacle,
        shows_drum=bool(gathering.stays) and any(shows_drum(shot.sighting(scout), scout.limits) for shot in shots),
        scores=Scores(sharpness=quality.sharpness, brightness=quality.brightness, glare=quality.glare),
        hashes=tuple(perceptual_hash(shot.standard.pixels).hex() for shot in shots),
    )
    glances = [shot.look.glance for shot in shots if shot.look] or [best]
    return Opened(
        facts,
        replace(signature_of(gathering, scout), picture=b""),
        thumbnail_of(best.view.pixels),
        [shot.view.pixels for shot in shots],
        [glance.frame.rgb(FULL_SIDE) for glance in glances] if whole_frames else [],
    )

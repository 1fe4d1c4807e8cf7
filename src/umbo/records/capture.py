"""One photo, clip or live look at an ear."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from umbo.media import Frame
from umbo.model.card import Value
from umbo.reading.evidence import Evidence
from umbo.reading.findings import conditions_found
from umbo.reading.gathering import Gathering
from umbo.reading.reading import Reading
from umbo.vocabulary import Side, title_of


@dataclass(frozen=True, slots=True, kw_only=True)
class NewCapture:
    id: str
    """Chosen by the sender, such as a UUID: 8 to 64 letters, digits, "-" or "_". A retry uses the same one."""
    side: Side
    evidence: Evidence
    frames: Sequence[Frame]
    """At least one. The first is the one that the outline belongs to: see `best_frames`."""
    original: Path | bytes | None = None
    """The uploaded or recorded file, which is copied byte for byte. It can also be attached later."""
    original_name: str = ""
    edit: str = ""
    """How the frames were taken from the original, if not whole, such as "frame at 3.2 s, chosen by hand"."""


class Capture(Value):
    id: str
    side: Side
    made_at: datetime
    pictures: tuple[Path, ...]
    """Upright JPEG files without metadata, best first."""
    original: Path | None
    original_name: str
    edit: str
    evidence: Evidence
    reading: Reading
    """As it was shown. It is decided again only when the side, the age or the tympanogram changes."""
    withdrawn: bool = False
    """Taken out of a saved visit. It is kept, but no export shows it."""

    @property
    def gist(self) -> str:
        """Such as "effusion with ventilation tube"."""
        found = [title_of(name) for seen in self.evidence.impressions[:1] for name in conditions_found(seen)]
        return " with ".join(filter(None, [self.reading.headline.lower(), " and ".join(found)]))

    @property
    def shows_ear(self) -> bool:
        """Whether its pictures passed the checks for an ear in good view."""
        return self.evidence.obstacle is None

    @property
    def shows_one_ear(self) -> bool:
        """A clip that left the ear and entered again may have entered the other one."""
        return self.shows_ear and len(self.evidence.impressions) == 1 and not self.evidence.stays_dropped


def best_frames(gathering: Gathering) -> list[Frame]:
    """The scout's best frames of the clearest stay, or the one that shows the obstacle."""
    if not gathering.stays:
        return [gathering.best.frame]
    return [look.glance.frame for look in gathering.clearest_first[0].looks]

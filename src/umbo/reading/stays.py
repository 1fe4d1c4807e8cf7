"""Tell a clip's stays in an ear apart, and keep the best looks of each."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from umbo.arrays import Floats
from umbo.model.card import FRAMES_READ, Scouting
from umbo.model.scout import Sighting
from umbo.reading.gathering import Stay, choose
from umbo.reading.glance import Look
from umbo.view.regions import Region, coverage

FRAMES_PER_SECOND = 5
"""The rate at which a file's frames are worth judging."""
STRETCH_S = 1.99

_MOST_POOR = 0.7  # Shaikh et al. 2024 ask for a retake at this share of poor frames
_AWAY_S = 0.75  # this long in the dark or in the room, and the next ear may be the other one
_MOST_STAYS = 6
_A_PLUG = 0.25  # of the view, covered by wax
_LEAST_LIKENESS = 0.3  # views of one ear, seconds apart, seldom fall under this, and most pairs of ears do
_MOST_GLIMPSES = 2


def shows_drum(sighting: Sighting, limits: Scouting) -> bool:
    is_large_enough = coverage(sighting.regions[Region.DRUM]) >= limits.least_coverage
    return sighting.drum_seen >= limits.least_drum_seen and is_large_enough


def is_telling(look: Look, limits: Scouting) -> bool:
    """Whether a look shows the drum, or the plug that hides it. Another angle would then add little."""
    return shows_drum(look.sighting, limits) or coverage(look.sighting.regions[Region.WAX]) >= _A_PLUG


def _is_unlike(look: Look, likenesses: Iterable[Floats]) -> bool:
    return all(look.sighting.likeness @ likeness < _LEAST_LIKENESS for likeness in likenesses)


def _likenesses(stays: Iterable[Stay]) -> list[Floats]:
    return [look.sighting.likeness for stay in stays for look in stay.looks]


@dataclass(slots=True)
class _OpenStay:
    start_s: float
    end_s: float
    looks: list[Look] = field(default_factory=list)
    has_good_stretch: bool = False
    telling_looks: int = 0
    last_telling: Look | None = None

    def is_ended_by(self, look: Look) -> bool:
        """Whether a telling look is of another ear. The way there may have been a blur, or cut from the clip."""
        if self.last_telling is None:
            return False
        return _is_unlike(look, (seen.sighting.likeness for seen in (*self.looks, self.last_telling)))


class Stays:
    """Is told of each frame in time order. Its memory does not grow with the clip."""

    def __init__(self, limits: Scouting) -> None:
        self.open: _OpenStay | None = None
        self.dropped = 0
        self._limits = limits
        self._stretch: deque[tuple[float, bool]] = deque()
        self._spans_a_stretch = False
        self._away_s = 0.0
        self._closed: list[Stay] = []
        self._glimpses: list[Stay] = []

    @property
    def so_far(self) -> tuple[Stay, ...]:
        """With the present one, however brief."""
        stays = list(self._closed)
        if self.open and self.open.looks:
            stays.append(Stay(choose(self.open.looks), self.open.start_s, self.open.end_s))
        # A glimpse is too brief to be read alone. Beside an ear that it does not resemble, it must not be lost.
        others = [glimpse for glimpse in self._glimpses if stays and _is_unlike(glimpse.looks[0], _likenesses(stays))]
        return tuple(sorted([*stays, *others][: max(len(stays), _MOST_STAYS)], key=lambda stay: stay.start_s))

    @property
    def held(self) -> list[Look]:
        return [look for stay in (*self._closed, *self._glimpses, self.open) if stay for look in stay.looks]

    def close_if_another_ear(self, look: Look) -> None:
        if self.open and is_telling(look, self._limits) and self.open.is_ended_by(look):
            self.close()

    def record(self, time_s: float, *, is_good: bool, is_away: bool) -> None:
        if is_away and self._stretch:
            self._away_s += time_s - self._stretch[-1][0]
        if is_good:
            if self._away_s >= _AWAY_S:
                self.close()
            self._away_s = 0.0
            self.open = self.open or _OpenStay(time_s, time_s)
            self.open.end_s = time_s
        self._stretch.append((time_s, is_good))
        while time_s - self._stretch[0][0] >= STRETCH_S:
            self._stretch.popleft()
            self._spans_a_stretch = True
        if self._spans_a_stretch or len(self._stretch) >= STRETCH_S * FRAMES_PER_SECOND:
            self._judge_stretch()

    def keep(self, look: Look) -> None:
        if (stay := self.open) is None:
            return
        if is_telling(look, self._limits):
            stay.telling_looks += 1
            stay.last_telling = look
        stay.looks.append(look)
        if len(stay.looks) > 2 * FRAMES_READ:
            stay.looks = list(choose(stay.looks, 2 * FRAMES_READ))

    def close(self) -> None:
        if not self._spans_a_stretch:
            self._judge_stretch()
        stay, self.open = self.open, None
        if stay is None or not stay.looks:
            return
        if not stay.has_good_stretch:
            self._keep_glimpse(stay)
            return
        if len(self._closed) == _MOST_STAYS:
            self.dropped += 1
            return
        if self._closed:
            last = self._closed[-1]
            lighter = tuple(replace(look, glance=look.glance.lightened()) for look in last.looks)
            self._closed[-1] = replace(last, looks=lighter)
        self._closed.append(Stay(choose(stay.looks), stay.start_s, stay.end_s))

    def start_recording(self) -> None:
        """Each of a file's recordings is judged as a clip of its own."""
        self.close()
        self._stretch.clear()
        self._spans_a_stretch = False

    def _keep_glimpse(self, stay: _OpenStay) -> None:
        if (look := stay.last_telling) and _is_unlike(look, _likenesses([*self._closed, *self._glimpses])):
            glimpse = Stay((replace(look, glance=look.glance.lightened()),), stay.start_s, stay.end_s)
            self._glimpses = [*self._glimpses, glimpse][-_MOST_GLIMPSES:]

    def _judge_stretch(self) -> None:
        if stay := self.open:
            poor = sum(not (is_good and time_s >= stay.start_s) for time_s, is_good in self._stretch)
            stay.has_good_stretch |= poor / len(self._stretch) < _MOST_POOR

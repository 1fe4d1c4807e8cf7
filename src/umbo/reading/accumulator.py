"""Take a clip's or a camera's frames one at a time, and let the scout see the best of each moment."""

from collections import Counter
from collections.abc import Callable

from umbo.model.scout import Scout
from umbo.reading.gathering import Gathering, Inspection, Obstacle, Stay, inspect
from umbo.reading.glance import Glance
from umbo.reading.stays import Stays

MOMENT_S = 0.59  # the network sees the best frame of each moment, and the rest share its verdict
_ENOUGH_S = 2.0  # of a telling view, in one stay


class Accumulator:
    """Its memory does not grow with the clip. Frames must come in time order."""

    def __init__(
        self, scout: Scout, moment_s: float = MOMENT_S, on_good: Callable[[Glance], None] | None = None
    ) -> None:
        """`on_good` is shown each frame that has no fault and lies in an ear."""
        self.latest: Inspection | None = None
        """The scout's word on the last whole moment."""
        self._scout = scout
        self._moment_s = moment_s
        self._on_good = on_good
        self._recording = 0
        self._moment: list[tuple[float, Obstacle | None]] = []
        self._faultless: list[Glance] = []
        self._best_of_moment: Glance | None = None
        self._stays = Stays(scout.limits)
        self._verdicts: Counter[Obstacle | None] = Counter()
        self._examples: dict[Obstacle | None, Glance] = {}

    def add(self, glance: Glance) -> None:
        time_s = glance.frame.time_s
        if glance.frame.recording != self._recording:
            self._close_moment()
            self._stays.start_recording()
            self._recording = glance.frame.recording
        if self._moment and time_s - self._moment[0][0] >= self._moment_s:
            self._close_moment()
        fault = glance.quality.fault
        self._moment.append((time_s, Obstacle(fault) if fault else None))
        if self._on_good and not fault:
            self._faultless.append(glance)
        if self._best_of_moment is None or glance.quality.score > self._best_of_moment.quality.score:
            self._best_of_moment = glance

    @property
    def progress(self) -> float:
        """From 0 to 1, at which the present stay has enough good frames."""
        if (stay := self._stays.open) is None:
            return 0.0
        return min(stay.telling_looks * self._moment_s / _ENOUGH_S, 1.0 if stay.has_good_stretch else 0.9)

    @property
    def stays(self) -> tuple[Stay, ...]:
        return self._stays.so_far

    @property
    def held_times_s(self) -> list[float]:
        """The frames that may yet be among the best looks."""
        glances = (*(look.glance for look in self._stays.held), self._best_of_moment)
        return [glance.frame.time_s for glance in glances if glance]

    def finish(self) -> Gathering:
        """Call once, after at least one frame."""
        self._close_moment()
        self._stays.close()
        if stays := self.stays:
            return Gathering.of(stays, self._stays.dropped, self._verdicts[None] / self._verdicts.total())
        obstacle = self._main_obstacle()
        example = self._examples.get(obstacle) or self._examples.get(None) or next(iter(self._examples.values()))
        return Gathering((), example, obstacle)

    def _close_moment(self) -> None:
        if (best := self._best_of_moment) is None:
            return
        self.latest = found = inspect(best, self._scout)
        shared = found.obstacle
        if shared not in self._examples or best.quality.score > self._examples[shared].quality.score:
            self._examples[shared] = best
        if found.look:
            self._stays.close_if_another_ear(found.look)
        for time_s, fault in self._moment:
            obstacle = shared if shared is Obstacle.NOT_AN_EAR else fault
            self._verdicts[obstacle] += 1
            self._stays.record(time_s, is_good=obstacle is None, is_away=found.is_outside or obstacle is Obstacle.DARK)
            if found.look and time_s == best.frame.time_s:
                self._stays.keep(found.look)
        if self._on_good and shared is not Obstacle.NOT_AN_EAR:
            for glance in self._faultless:
                self._on_good(glance)
        self._moment, self._faultless, self._best_of_moment = [], [], None

    def _main_obstacle(self) -> Obstacle:
        """What to put right first. A clip that showed an ear at all is a retake."""
        counts = self._verdicts
        fault = max((Obstacle.BLURRED, Obstacle.DARK, Obstacle.GLARE), key=counts.__getitem__)
        if counts[Obstacle.NOT_AN_EAR] < counts[fault]:
            return fault
        return Obstacle.TOO_BRIEF if counts[None] > 0.1 * counts.total() else Obstacle.NOT_AN_EAR

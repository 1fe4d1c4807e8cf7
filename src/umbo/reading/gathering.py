"""What a photo or a clip yields: its good looks at an ear, or the reason why there are none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from umbo.media import Frame
from umbo.model.card import FRAMES_READ, Intake
from umbo.model.scout import Scout
from umbo.reading.glance import Glance, Look
from umbo.reading.shots import Shot
from umbo.view.sampling import best_and_different

_SURELY_NO_EAR = -2.5  # as a logit
_FOUND_IN_A_PANEL = 0.7


class Obstacle(StrEnum):
    NOT_AN_EAR = "not_an_ear"
    DARK = "dark"
    GLARE = "glare"
    BLURRED = "blurred"
    TOO_BRIEF = "too_brief"
    REJECTED = "rejected"
    """By the model's own quality filter."""


@dataclass(frozen=True, slots=True)
class Stay:
    """The time from entering an ear to leaving it, and its chosen frames, best first."""

    looks: tuple[Look, ...]
    start_s: float = 0.0
    end_s: float = 0.0
    pool: tuple[Shot, ...] = ()
    """More of a clip, in time order, when it was gathered for a model with a paper's sampler."""
    panel: int | None = None
    """Which of several ears in one picture it is, counted from 1 in rows from the top left."""

    def shots(self, intake: Intake) -> tuple[Shot, ...]:
        """What a model's sampler chooses from."""
        looks: Iterable[Look] = self.looks
        if intake.needs_a_pool:
            if len(self.pool) >= len(self.looks):
                return self.pool
            looks = sorted(looks, key=lambda look: look.glance.frame.time_s)
        return tuple(Shot.of(look.glance, intake, look) for look in looks)


@dataclass(frozen=True, slots=True)
class Gathering:
    stays: tuple[Stay, ...]
    """In time order. Empty when there is an obstacle."""
    best: Glance
    obstacle: Obstacle | None = None
    stays_dropped: int = 0
    good_share: float = 1.0
    """Of a clip's frames: those in an ear and without a fault."""

    @classmethod
    def of(cls, stays: Sequence[Stay], dropped: int = 0, good_share: float = 1.0) -> "Gathering":
        best = max((stay.looks[0] for stay in stays), key=lambda look: look.score)
        return cls(tuple(stays), best.glance, stays_dropped=dropped, good_share=good_share)

    @property
    def looks(self) -> list[Look]:
        return [look for stay in self.stays for look in stay.looks]

    @property
    def clearest_first(self) -> list[Stay]:
        return sorted(self.stays, key=lambda stay: -stay.looks[0].score)


@dataclass(frozen=True, slots=True)
class Inspection:
    """One frame as a look at an ear, or what keeps it from being one."""

    obstacle: Obstacle | None
    is_outside: bool = False
    """Whether the camera has plainly left the ear. An unfamiliar picture alone does not show that."""
    look: Look | None = None


def choose(looks: Iterable[Look], count: int = FRAMES_READ) -> tuple[Look, ...]:
    pool = list(looks)
    likeness = np.stack([look.sighting.likeness for look in pool])
    return tuple(pool[at] for at in best_and_different([look.score for look in pool], likeness, count))


def inspect(glance: Glance, scout: Scout) -> Inspection:
    fault = Obstacle(glance.quality.fault) if glance.quality.fault else None
    if fault in (Obstacle.DARK, Obstacle.GLARE):
        return Inspection(fault)
    sighting = scout.sight(glance.view.pixels)
    is_outside = sighting.signs.logit < 0 and not sighting.is_ear
    if fault:
        # Blur makes any ear look unfamiliar, so only the trained check may overrule it.
        return Inspection(Obstacle.NOT_AN_EAR if sighting.signs.logit < _SURELY_NO_EAR else fault, is_outside)
    return (
        Inspection(None, look=Look(glance, sighting))
        if sighting.is_ear
        else Inspection(Obstacle.NOT_AN_EAR, is_outside)
    )


def gather_photo(frame: Frame, scout: Scout) -> Gathering:
    def alone(glance: Glance) -> Gathering:
        found = inspect(glance, scout)
        return Gathering((Stay((found.look,)),) if found.look else (), glance, found.obstacle)

    whole = Glance.at(frame)
    return several_ears([alone(panel) for panel in whole.panels()], scout) or alone(whole)


def several_ears(panels: Sequence[Gathering], scout: Scout) -> Gathering | None:
    """A picture's panels, each kept apart. None unless at least two show an ear, however poorly."""

    def shows_an_ear(panel: Gathering) -> bool:
        signs = (
            panel.clearest_first[0].looks[0].sighting if panel.stays else scout.sight(panel.best.view.pixels)
        ).signs
        return signs.logit > 0 and signs.found >= _FOUND_IN_A_PANEL

    if len(ears := list(filter(shows_an_ear, panels))) < 2:
        return None
    stays = [replace(stay, panel=number) for number, ear in enumerate(ears, start=1) for stay in ear.stays]
    return Gathering.of(stays, sum(ear.stays_dropped + (not ear.stays) for ear in ears)) if stays else ears[0]


def join(gatherings: Iterable[Gathering]) -> Gathering:
    """Several files that a person says are of one ear, as one stay. The panels of a picture still stay apart."""
    looks: dict[int | None, tuple[Look, ...]] = {}
    failed: list[Gathering] = []
    dropped = 0
    for gathering in gatherings:
        for panel in dict.fromkeys(stay.panel for stay in gathering.stays):
            more = [look for stay in gathering.stays if stay.panel == panel for look in stay.looks]
            looks[panel] = choose([*looks.get(panel, ()), *more], 2 * FRAMES_READ)
        if any(stay.panel for stay in gathering.stays):
            dropped = max(dropped, gathering.stays_dropped)
        if not gathering.stays:
            failed = sorted([*failed, gathering], key=lambda one: one.obstacle is Obstacle.NOT_AN_EAR)[:1]
    return Gathering.of([Stay(own, panel=panel) for panel, own in looks.items()], dropped) if looks else failed[0]

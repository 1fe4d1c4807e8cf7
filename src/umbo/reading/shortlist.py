"""Read a live examination from its best frames alone, so that a capture needs nothing but itself."""

from collections.abc import Mapping, Sequence
from typing import Self

from umbo.media import Frame, decode_picture
from umbo.model.card import Value
from umbo.model.runtime import on_all_cores
from umbo.model.scout import Scout
from umbo.reading.gathering import Gathering, Stay, choose, gather_photo, join


class Shortlist(Value):
    """One stay in an ear, by the times of its frames that are worth reading."""

    start_s: float
    end_s: float
    times_s: tuple[float, ...]

    @classmethod
    def of(cls, stay: Stay) -> Self:
        times_s = tuple(look.glance.frame.time_s for look in stay.looks)
        return cls(start_s=stay.start_s, end_s=stay.end_s, times_s=times_s)


def frame_at(picture: bytes, time_s: float) -> Frame:
    frame = decode_picture(picture)
    frame.time_s = time_s
    return frame


def gather_shortlists(shortlists: Sequence[Shortlist], pictures: Mapping[float, bytes], scout: Scout) -> Gathering:
    """`pictures` holds each frame's file under its time. Stays are never pooled, as they may be of different ears."""
    found = on_all_cores(lambda time_s: gather_photo(frame_at(pictures[time_s], time_s), scout), pictures)
    photos = dict(zip(pictures, found, strict=True))
    joined = [join(photos[time_s] for time_s in shortlist.times_s) for shortlist in shortlists]
    stays = [
        Stay(choose(stay.looks), shortlist.start_s, shortlist.end_s, panel=stay.panel)
        for shortlist, gathering in zip(shortlists, joined, strict=True)
        for stay in gathering.stays
    ]
    return Gathering.of(stays, sum(one.stays_dropped for one in joined)) if stays else join(joined)

"""Which pictures of a container are its clips, and when each is shown."""

from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from umbo.io.media import limits
from umbo.io.media.errors import AUDIO_ONLY, DAMAGED, MediaError
from umbo.io.media.formats import ClipFormat
from umbo.io.media.frame import DEFAULT_FRAME_S
from umbo.language import gettext

_PAUSE_S = 2.0  # long enough to reach the other ear
_PAUSE_FRAMES = 4  # a time-lapse is not all pauses
_KEPT_PAUSE_S = 10.0  # a longer one is closed up, as players do
_REORDERED_FRAMES = 4  # how far from its place a frame is stored, as a rule
_LATE_PACKETS = 16  # and at most


_PREVIEW_SHARE = 1 / 4  # of the largest track's pixels


@dataclass(slots=True)
class _Run:
    """Packets between two breaks, by the file's own stamps."""

    latest: int
    offset: int
    packets: int = 0


class Clock:
    """Restamps a track's packets so that time runs on, and remembers where it broke."""

    def __init__(self, stream: av.VideoStream) -> None:
        self.step_s = float(1 / stream.guessed_rate) if stream.guessed_rate else DEFAULT_FRAME_S
        self.packets = 0
        self._tick_s = float(stream.time_base or 1)
        self._is_reordered = stream.codec_context.has_b_frames
        self._first = 0
        self._runs: list[_Run] = []
        self._breaks: list[float] = []

    @property
    def length_s(self) -> float:
        """Of the packets so far."""
        if not self._runs:
            return self.packets * self.step_s
        return self.seconds(self._runs[-1].latest + self._runs[-1].offset - self._first) + self.step_s

    def seconds(self, ticks: int) -> float:
        return ticks * self._tick_s

    def breaks_before(self, stamp: int) -> int:
        return bisect_right(self._breaks, stamp)

    def restamp(self, packet: av.Packet[Any]) -> None:
        """For each packet, in the file's order."""
        self.packets += bool(packet.size)
        if (stamp := packet.pts) is None:
            return
        if not self._runs:
            self._first, self._runs = stamp, [_Run(stamp, 0)]
        run = self._run_of(stamp, packet.is_keyframe)
        run.latest, run.packets = max(run.latest, stamp), run.packets + 1
        packet.pts = stamp + run.offset

    def _run_of(self, stamp: int, is_keyframe: bool) -> _Run:
        run = self._runs[-1]
        gap_s = self.seconds(stamp - run.latest)
        pause_s = max(_PAUSE_S, _PAUSE_FRAMES * self.step_s)
        if -(_REORDERED_FRAMES * self.step_s if is_keyframe else pause_s) <= gap_s <= pause_s:
            return run
        may_be_late = not is_keyframe and len(self._runs) > 1 and run.packets <= _LATE_PACKETS
        if may_be_late and abs(self.seconds(stamp - self._runs[-2].latest)) <= pause_s:
            return self._runs[-2]
        # A break between keyframes needs room on both sides, for the frames that are stored after their turn.
        frames = 2 * _REORDERED_FRAMES if self._is_reordered and not is_keyframe else 1
        gap = stamp - run.latest if 0 < gap_s <= _KEPT_PAUSE_S else ceil(frames * self.step_s / self._tick_s)
        end = run.latest + run.offset
        self._breaks.append(end + gap / 2)
        self._runs.append(_Run(stamp, end + gap - stamp))
        return self._runs[-1]


@dataclass(frozen=True, slots=True)
class VideoTrack:
    index: int
    duration_s: float | None
    offset: int = 0
    """The byte from which FFmpeg must read to find it."""


def open_container(file: BinaryIO, kind: ClipFormat, offset: int = 0) -> InputContainer:
    file.seek(0)
    # A file object, one named demuxer and no protocol: FFmpeg can reach nothing but these bytes.
    options = {"format_whitelist": kind.value, "protocol_whitelist": "none", "skip_initial_bytes": str(offset)}
    return av.open(
        file, "r", format=kind.value, container_options=options, options={"max_pixels": str(limits.MAX_CLIP_PIXELS)}
    )


def find_tracks(file: BinaryIO, kind: ClipFormat) -> list[VideoTrack]:
    """In the order in which to read them."""
    with open_container(file, kind) as container:
        streams = _decodable(container)
        if kind is not ClipFormat.TRANSPORT_STREAM:
            return _main_tracks(container, streams, kind)
    return _joined_tracks(file, kind)


def _decodable(container: InputContainer) -> list[av.VideoStream]:
    streams = _clips(container)
    if not streams:
        raise MediaError(gettext(AUDIO_ONLY if container.streams.audio else DAMAGED))
    if not any(stream.codec_context for stream in streams):
        raise MediaError(gettext("The clip is in a codec that Umbo cannot decode. Save it as H.264 in MP4."))
    return [stream for stream in streams if stream.codec_context]


def _main_tracks(container: InputContainer, streams: list[av.VideoStream], kind: ClipFormat) -> list[VideoTrack]:
    """Neither a still nor a preview."""
    counts = {stream.index: stream.frames for stream in streams}
    lengths_s = {stream.index: _declared_duration_s(container, stream) for stream in streams}
    for stream in streams:
        is_overlong = (lengths_s[stream.index] or 0) > limits.MAX_CLIP_SECONDS
        limits.check_length(stream.frames * Clock(stream).step_s if is_overlong else 0, stream.frames)
    if _must_measure(kind, list(counts.values()), max(length_s or 0 for length_s in lengths_s.values())):
        clocks = _measure(container, streams)[0]
        counts |= {index: clock.packets for index, clock in clocks.items()}
        lengths_s |= {index: clock.length_s for index, clock in clocks.items()}
    streams = [stream for stream in streams if counts[stream.index] > 1] or streams  # phones add a still to a clip
    least_pixels = max(map(_pixels, streams)) * _PREVIEW_SHARE
    return [VideoTrack(stream.index, lengths_s[stream.index]) for stream in streams if _pixels(stream) >= least_pixels]


def _must_measure(kind: ClipFormat, frame_counts: list[int], stated_s: float) -> bool:
    """A stated length is that from the first stamp to the last, whatever the clock did in between."""
    may_hide_a_still = len(frame_counts) > 1 and 0 in frame_counts
    return may_hide_a_still or kind is ClipFormat.PROGRAM_STREAM or stated_s > limits.MAX_CLIP_SECONDS


def _clips(container: InputContainer) -> list[av.VideoStream]:
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def _pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


def _declared_duration_s(container: InputContainer, stream: av.VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        seconds = float(stream.duration * stream.time_base)
    else:
        seconds = (container.duration or 0) / av.time_base
    return seconds if seconds > 0 else None


def _joined_tracks(file: BinaryIO, kind: ClipFormat) -> list[VideoTrack]:
    """FFmpeg lists only the tracks near the start, and another camera's part may be on a track of its own."""
    tracks: list[VideoTrack] = []
    known: set[int] = set()
    offset = 0
    with suppress(av.EOFError, av.InvalidDataError):  # as a rule, nothing follows the last packet
        while True:
            with open_container(file, kind, offset) as container:
                streams = [s for s in _clips(container) if s.codec_context and s.id not in known]
                clocks, end = _measure(container, streams)
                known |= {container.streams[index].id for index in clocks}
            if not clocks:
                break
            tracks += [VideoTrack(index, clock.length_s, offset) for index, clock in clocks.items()]
            offset = end
    if not tracks:
        raise MediaError(gettext(DAMAGED))
    return tracks


def _measure(container: InputContainer, streams: list[av.VideoStream]) -> tuple[dict[int, Clock], int]:
    """Each track's clock, in the order in which they begin, and where the last packet lies. Nothing is decoded."""
    by_index = {stream.index: stream for stream in streams}
    clocks: dict[int, Clock] = {}
    end = 0
    for packet in container.demux(*streams) if streams else ():
        if packet.size:
            if (clock := clocks.get(packet.stream_index)) is None:
                clock = clocks[packet.stream_index] = Clock(by_index[packet.stream_index])
            clock.restamp(packet)
            limits.check_length(clock.length_s, clock.packets)
            end = max(end, packet.pos or 0)
    return clocks, end

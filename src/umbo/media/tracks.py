"""Which video tracks of a file are read, and where they lie."""

from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from umbo.media import limits
from umbo.media.clock import Clock
from umbo.media.errors import AUDIO_ONLY, DAMAGED, MediaError
from umbo.media.formats import ClipFormat

_PREVIEW_SHARE = 1 / 4  # of the largest track's pixels


@dataclass(frozen=True, slots=True)
class Track:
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


def find_tracks(file: BinaryIO, kind: ClipFormat) -> list[Track]:
    """In the order in which to read them."""
    with open_container(file, kind) as container:
        streams = _decodable(container)
        if kind is not ClipFormat.TRANSPORT_STREAM:
            return _main_tracks(container, streams, kind)
    return _joined_tracks(file, kind)


def _decodable(container: InputContainer) -> list[av.VideoStream]:
    streams = _clips(container)
    if not streams:
        raise MediaError(AUDIO_ONLY if container.streams.audio else DAMAGED)
    if not any(stream.codec_context for stream in streams):
        raise MediaError("The clip is in a codec that Umbo cannot decode. Save it as H.264 in MP4.")
    return [stream for stream in streams if stream.codec_context]


def _main_tracks(container: InputContainer, streams: list[av.VideoStream], kind: ClipFormat) -> list[Track]:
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
    return [Track(stream.index, lengths_s[stream.index]) for stream in streams if _pixels(stream) >= least_pixels]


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


def _joined_tracks(file: BinaryIO, kind: ClipFormat) -> list[Track]:
    """FFmpeg lists only the tracks near the start, and another camera's part may be on a track of its own."""
    tracks: list[Track] = []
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
            tracks += [Track(index, clock.length_s, offset) for index, clock in clocks.items()]
            offset = end
    if not tracks:
        raise MediaError(DAMAGED)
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

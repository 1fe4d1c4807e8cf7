"""Clips, streamed through FFmpeg."""

from collections.abc import Generator, Iterator
from itertools import chain
from typing import BinaryIO

import av
from av.stream import Disposition

from umbo.media import limits
from umbo.media.base import Media
from umbo.media.errors import AUDIO_ONLY, DAMAGED, MediaError
from umbo.media.formats import ClipFormat
from umbo.media.frame import Frame
from umbo.media.thinning import DEFAULT_FRAME_S, Thinner
from umbo.media.video_frames import FrameMaker

_DECODER_THREADS = 4  # each holds frames in memory, and more gain little
_INDEPENDENT_FRAMES = ("mjpeg", "prores", "rawvideo", "dvvideo")
_SKIPPABLE_FRAMES = ("h264", "hevc", "mpeg2video", "mpeg4")
_TOLERATED_LOSS = 0.05  # Wi-Fi cameras garble a frame now and then


class Video(Media):
    def __init__(self, file: BinaryIO, kind: ClipFormat) -> None:
        self._file = file
        self._kind = kind
        self._playback = _Playback(file, kind)
        first = self._playback.first_frame
        super().__init__(first.width, first.height, is_clip=True, duration_s=self._playback.duration_s)
        self.resources.callback(lambda: self._playback.close())

    def _frames(self, per_second: float | None) -> Iterator[Frame]:
        if self._playback.is_used:
            self._playback.close()
            self._playback = _Playback(self._file, self._kind)
        return self._playback.frames(per_second)


class _Playback:
    """One pass through a clip. The first frame is decoded at once, as only it tells the orientation."""

    def __init__(self, file: BinaryIO, kind: ClipFormat) -> None:
        file.seek(0)
        # A file object, one named demuxer and no protocol: FFmpeg can reach nothing but these bytes.
        self._container = av.open(
            file,
            "r",
            format=kind.value,
            container_options={"format_whitelist": kind.value, "protocol_whitelist": "none"},
            options={"max_pixels": str(limits.MAX_CLIP_PIXELS)},
        )
        self.is_used = False
        self._first_stamp: int | None = None
        self._wanted_packets = Thinner(None)
        self._decoded = self._decode()
        try:
            self._start(kind)
        except BaseException:
            self.close()
            raise

    def _start(self, kind: ClipFormat) -> None:
        streams = self._container.streams
        clips = [stream for stream in streams.video if not stream.disposition & Disposition.attached_pic]
        if not clips:
            raise MediaError(AUDIO_ONLY if streams.audio else DAMAGED)
        self._stream = max(clips, key=lambda stream: c.width * c.height if (c := stream.codec_context) else 0)
        codec = self._stream.codec_context
        if not codec:
            raise MediaError("The clip is in a codec that Umbo cannot decode. Save it as H.264 in MP4.")
        if codec.width:
            limits.check_pixels(codec.width, codec.height, limits.MAX_CLIP_PIXELS)
        self.duration_s = self._declared_duration_s()
        limits.check_length(self.duration_s or 0, self._stream.frames)
        codec.options = {"max_pixels": str(limits.MAX_CLIP_PIXELS)}
        codec.thread_type, codec.thread_count = "AUTO", _DECODER_THREADS
        first = next(self._decoded, None)
        if first is None:
            raise MediaError(DAMAGED)
        self._first = first
        # AVI has no timestamps, and those that FFmpeg makes up are wrong for reordered frames.
        if not (kind is ClipFormat.AVI and codec.has_b_frames):
            self._first_stamp = first.pts
        self._maker = FrameMaker(self._stream, first)
        self.first_frame = self._maker.make(first, 0.0)

    def _declared_duration_s(self) -> float | None:
        if self._stream.duration and self._stream.time_base:
            seconds = float(self._stream.duration * self._stream.time_base)
        else:
            seconds = (self._container.duration or 0) / av.time_base
        return seconds if seconds > 0 else None

    def frames(self, per_second: float | None) -> Iterator[Frame]:
        self.is_used = True
        name = self._stream.codec_context.name
        # The two fields of an interlaced frame may be two packets, and both are needed.
        if name in _INDEPENDENT_FRAMES or (name in _SKIPPABLE_FRAMES and not self._first.interlaced_frame):
            self._wanted_packets = Thinner(per_second)
            self._wanted_packets.accepts(0.0)
        thinner = Thinner(per_second)
        rate = self._stream.guessed_rate
        step_s = float(1 / rate) if rate else DEFAULT_FRAME_S
        time_s = 0.0
        for index, picture in enumerate(chain([self._first], self._decoded)):
            stamped_s = self._time_s(picture.pts)
            time_s = max(time_s, index * step_s if stamped_s is None else stamped_s)
            limits.check_length(time_s)
            if thinner.accepts(time_s):
                yield self._maker.make(picture, time_s)

    def _time_s(self, stamp: int | None) -> float | None:
        """Seconds since the first frame."""
        if stamp is None or self._first_stamp is None or not self._stream.time_base:
            return None
        return float((stamp - self._first_stamp) * self._stream.time_base)

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        """Decode one packet for each time slot, and of the others only those that later frames build on."""
        codec = self._stream.codec_context
        packets = lost = 0
        for packets, packet in enumerate(self._container.demux(self._stream), start=1):
            time_s = self._time_s(packet.pts)
            limits.check_length(time_s or 0, packets)
            is_wanted = time_s is None or self._wanted_packets.accepts(time_s)
            if not is_wanted and codec.name in _INDEPENDENT_FRAMES:
                continue
            codec.skip_frame = "DEFAULT" if is_wanted else "NONREF"
            try:
                yield from codec.decode(packet)
            except av.InvalidDataError:
                lost += 1
        if lost > packets * _TOLERATED_LOSS:
            raise MediaError(DAMAGED)

    def close(self) -> None:
        # Ending the generator breaks its cycle with this object, which frees the decoder's frames at once.
        self._decoded.close()
        self._container.close()

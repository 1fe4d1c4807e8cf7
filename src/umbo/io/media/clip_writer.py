"""Frames to a video file."""

import os
from collections.abc import Iterable
from itertools import chain

import av

from umbo.arrays import Rgb

BT601 = 6
"""FFmpeg's number for the colour matrix that it converts RGB with by default."""


def write_clip(
    path: str | os.PathLike[str], frames: Iterable[Rgb], *, fps: int = 30, quality: int = 18, preset: str = "ultrafast"
) -> None:
    """Encode frames of one size as an H.264 MP4, taking them one at a time. A lower `quality` is finer."""
    remaining = iter(frames)
    first = next(remaining, None)
    if first is None:
        raise ValueError(f"{path}: a clip needs at least one frame")
    height, width = first.shape[:2]
    with av.open(os.fspath(path), "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options={"preset": preset, "crf": str(quality)})
        codec = stream.codec_context
        codec.width, codec.height = width, height
        # The usual half-size colour planes need even sides.
        codec.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
        codec.colorspace = BT601
        for index, frame in enumerate(chain([first], remaining)):
            if frame.shape != first.shape:
                raise ValueError(f"{path}: frame {index} has shape {frame.shape}, the first has {first.shape}")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())

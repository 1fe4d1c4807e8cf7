"""One picture of a photo, a clip or a live camera."""

from collections.abc import Callable
from functools import partial

import numpy as np

from umbo.arrays import Rgb
from umbo.media.errors import MediaError, decoding
from umbo.media.geometry import UPRIGHT, Orientation, Size, fit, resized


class Frame:
    """A picture that is converted only when asked for, and only at the size asked for.

    It owns what it needs, so it outlives the file that it came from.
    """

    __slots__ = ("_orientation", "_render", "height", "recording", "time_s", "width")

    def __init__(
        self,
        render: Callable[[Size], Rgb],
        stored_size: Size,
        *,
        orientation: Orientation = UPRIGHT,
        time_s: float = 0.0,
        recording: int = 0,
    ) -> None:
        """`render` gives new sRGB pixels of any size, still turned as they are stored.

        `recording` counts the breaks before this frame in a file that joins several. Each may be of another ear.
        """
        self._render = render
        self._orientation = orientation
        self.width, self.height = orientation.turn_size(stored_size)
        self.time_s = time_s
        self.recording = recording

    @classmethod
    def from_rgb(cls, array: Rgb, time_s: float = 0.0) -> "Frame":
        """Wrap a copy of an array, so that a camera may reuse its buffer."""
        if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or array.size == 0:
            raise MediaError(
                f"A picture must be a height x width x 3 array of uint8, not {array.shape} of {array.dtype}."
            )
        return cls(partial(resized, array.copy()), (array.shape[1], array.shape[0]), time_s=time_s)

    def rgb(self, longest_side: int | None = None) -> Rgb:
        """Upright sRGB pixels in a new array, reduced to that longest side and never enlarged."""
        size = fit((self.width, self.height), longest_side)
        with decoding():
            return self._orientation.turn(self._render(self._orientation.turn_size(size)))

"""Keep a picture with writing on it from being shared. Cameras and apps burn names and dates into the pixels."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from umbo.arrays import Rgb
from umbo.core.model.runtime import Graph
from umbo.errors import UmboError
from umbo.language import gettext

_NETWORK = Path(__file__).with_name("text_detector.onnx")  # from benchmarks/train_text_detector.py
_DOUBT = 0.5  # log-odds; chosen on the photos that the benchmark lists as tuned on
_LIKELY = 5.0  # among a clip's hundreds of frames, some glint always raises a doubt
_SMALLEST_SIDE = 96


class BurntInTextError(UmboError):
    def __init__(self) -> None:
        super().__init__(gettext("The picture may have text on it, such as a name."))


def without_text(pixels: Rgb) -> Rgb:
    """The same pixels, or `BurntInTextError`. Masking would let out the letters that the detector misses."""
    if text_score(pixels) > _DOUBT:
        raise BurntInTextError
    return pixels


def clip_without_text(frames: Iterable[Rgb], fps: int) -> Iterator[Rgb]:
    """The same for a clip. A caption stands still while glints move, so each second's mean is judged as a photo."""
    remaining = iter(frames)
    while second := list(islice(remaining, fps)):
        without_text(np.asarray(np.mean(second, axis=0, dtype=np.float32), np.uint8))
        if any(text_score(frame) > _LIKELY for frame in second):
            raise BurntInTextError
        yield from second


def text_score(pixels: Rgb) -> float:
    """The log-odds of writing where it is likeliest. The network knows small letters, so halving finds large ones."""
    cells = _detector().run(pixels[None].astype(np.float32))["text"][0]
    score = float(cv2.blur(cells, (2, 2)).max())
    if min(pixels.shape[:2]) < 2 * _SMALLEST_SIDE:
        return score
    return max(score, text_score(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)))


@cache
def _detector() -> Graph:
    return Graph(_NETWORK.read_bytes(), "text detector")

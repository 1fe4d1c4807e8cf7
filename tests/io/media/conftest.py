import av
import numpy as np
import pytest


@pytest.fixture
def quadrants():
    """96 x 64 pixels in four colours, so that every turn and flip looks different."""
    colours = np.array([[[200, 40, 40], [40, 180, 60]], [[50, 60, 200], [220, 200, 150]]], np.uint8)
    return colours.repeat(32, axis=0).repeat(48, axis=1)


@pytest.fixture
def assert_looks_like():
    """Compares the sizes, and the colour in the middle of each quadrant."""

    def check(actual, expected, levels=4):
        assert (actual.shape, actual.dtype) == (expected.shape, np.uint8)
        height, width = actual.shape[:2]
        middles = np.s_[height // 4 :: height // 2, width // 4 :: width // 2]
        np.testing.assert_allclose(actual[middles].astype(int), expected[middles], atol=levels)

    return check


@pytest.fixture
def make_clip(tmp_path):
    """Encodes RGB arrays or video frames. `prepare` may tag the stream first."""

    def make(pictures, name="clip.mp4", *, codec="libx264", rate=30, pix_fmt="yuv420p", prepare=None, **muxing):
        frames = [av.VideoFrame.from_ndarray(p) if isinstance(p, np.ndarray) else p for p in pictures]
        with av.open(str(tmp_path / name), "w", container_options=muxing) as container:
            stream = container.add_stream(codec, rate=rate)
            coder = stream.codec_context
            coder.width, coder.height, coder.pix_fmt = frames[0].width, frames[0].height, pix_fmt
            if prepare:
                prepare(stream)
            for index, frame in enumerate(frames):
                frame.pts = index
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return tmp_path / name

    return make


@pytest.fixture
def moving():
    """Sixty frames of a texture that slides sideways."""
    texture = np.random.default_rng(0).integers(0, 255, (16, 24, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    return [np.roll(texture, shift, axis=1) for shift in range(60)]

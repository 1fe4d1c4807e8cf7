import av
import numpy as np
import pytest

from umbo.core.demo import write_clip


@pytest.mark.parametrize("shape", [(48, 64, 3), (49, 65, 3)])
def test_a_clip_decodes_to_the_frames_written(tmp_path, shape):
    colours = [(200, 20 * step, 60) for step in range(7)]
    write_clip(tmp_path / "ear.mp4", (np.full(shape, colour, np.uint8) for colour in colours), fps=25)
    with av.open(tmp_path / "ear.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.average_rate) == ("h264", 25)
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(stream)]
    assert [frame.shape for frame in frames] == [shape] * 7
    np.testing.assert_allclose([frame.mean(axis=(0, 1)) for frame in frames], colours, atol=4)


def test_an_empty_clip_is_refused(tmp_path):
    with pytest.raises(ValueError, match="at least one frame"):
        write_clip(tmp_path / "ear.mp4", [])


def test_a_frame_of_another_size_is_refused(tmp_path):
    with pytest.raises(ValueError, match="frame 1"):
        write_clip(tmp_path / "ear.mp4", [np.zeros((side, side, 3), np.uint8) for side in (32, 48)])

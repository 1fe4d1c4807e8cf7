import cv2
import numpy as np

from umbo.core.demo import demo_frames


def detail(frame):
    # Smoothed first, or the rounding of a dim frame to 8 bits would count as detail.
    middle = cv2.GaussianBlur(frame[50:130, 120:200, 1].astype(np.float32), (0, 0), 1)
    return cv2.Laplacian(middle, cv2.CV_32F).std() / middle.mean()


def test_the_examination_starts_dim_and_blurred_then_drifts_in_focus():
    frames = list(demo_frames(seconds=2, width=320, height=180, fps=10))
    assert len(frames) == 20
    assert frames[0].mean() < frames[-1].mean() / 2
    assert detail(frames[0]) < detail(frames[-1]) / 2
    assert not np.array_equal(frames[-2], frames[-1])
    assert not any(frame[:, :70].any() for frame in frames)

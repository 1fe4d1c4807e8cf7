from pathlib import Path

import pytest

from tests.pictures import blurred, clip_of, exposed, in_speculum, save
from umbo.errors import UmboError
from umbo.research.datasets.clusters import MappedFrame, map_frames, shown_for


def test_sharp_blurred_and_dark_stretches_fall_into_clusters_of_their_own(tmp_path):
    ear = in_speculum()
    clip = clip_of(tmp_path / "a.mp4", (ear, 2), (blurred(ear), 2), (exposed(ear, 0.15), 2), fps=6)
    frames = map_frames([clip], clusters=3)
    assert len(frames) == 18
    stretches = [{frame.cluster for frame in frames if frame.time_s // 2 == at} for at in range(3)]
    assert sorted(map(sorted, stretches)) == [[1], [2], [3]]
    assert all(0 <= frame.x <= 1 and 0 <= frame.y <= 1 for frame in frames)


def test_too_few_frames_and_a_broken_file_are_named(tmp_path):
    with pytest.raises(UmboError, match="at least 10 frames"):
        map_frames([save(in_speculum(), tmp_path / "a.jpg")])
    (tmp_path / "b.mp4").write_bytes(b"no clip")
    with pytest.raises(UmboError, match=r"b\.mp4"):
        map_frames([tmp_path / "b.mp4"])


def test_a_cluster_shows_36_different_frames_and_its_stray():
    crowd = [MappedFrame(Path("a"), at, 1, at / 1000, 0) for at in range(100)]
    stray, other = MappedFrame(Path("b"), 0, 1, 1, 1), MappedFrame(Path("c"), 0, 2, 0, 0)
    shown = shown_for([*crowd, stray, other], 1)
    assert len(set(shown)) == 36
    assert stray in shown
    assert other not in shown
    assert shown_for([*crowd, other], 2) == [other]

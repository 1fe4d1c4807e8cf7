from pathlib import Path

import pytest

from tests.pictures import blurred, clip_of, exposed, in_speculum, save
from umbo.errors import UmboError
from umbo.io.tables import TableError
from umbo.research.datasets.clusters import (
    ClusterLabels,
    MappedFrame,
    map_frames,
    read_cluster_labels,
    shown_for,
    write_cluster_labels,
)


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


def table(folder, *rows):
    (folder / "a.mp4").touch()
    (folder / "q.csv").write_text("\n".join(["Clip,Time s,Cluster,Verdict", *rows]))
    return folder / "q.csv"


def test_labels_survive_a_move_of_the_folder(tmp_path):
    def labels(folder):
        frames = tuple(MappedFrame(folder / "-é.mp4", at / 4, at, 0.25, 0.5) for at in (1, 2, 3))
        return ClusterLabels(frames, {1: True, 2: False})

    (tmp_path / "here" / "labels").mkdir(parents=True)
    (tmp_path / "here" / "-é.mp4").touch()
    write_cluster_labels(tmp_path / "here" / "labels" / "q.csv", labels(tmp_path / "here"))
    there = (tmp_path / "here").rename(tmp_path / "there").resolve()
    assert read_cluster_labels(there / "labels" / "q.csv") == labels(there)


def test_one_verdict_holds_for_its_cluster(tmp_path):
    labels = read_cluster_labels(table(tmp_path, "a.mp4,0,7,", "a.mp4,1,7, Rejected", "a.mp4,2,8,?", "a.mp4,2,8,"))
    assert labels.accepted == {7: False}
    assert [frame.cluster for frame in labels.frames] == [7, 7, 8]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.mp4,1,1,reject", "reject here and accept in row 2"),
        ("a.mp4,0,2,", "another cluster"),
        ("a.mp4,1,2,maybe", "not accept or reject"),
        ("a.mp4,-1,2,", "is no time"),
        ("a.mp4,1,2.5,", "not a whole number"),
        ("b.mp4,1,2,", "no file"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(TableError, match=f"row 3.*{message}"):
        read_cluster_labels(table(tmp_path, "a.mp4,0,1,accept", row))

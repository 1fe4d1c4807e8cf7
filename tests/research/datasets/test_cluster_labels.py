import pytest

from umbo.io.tables import TableError
from umbo.research.datasets.clusters import ClusterLabels, MappedFrame, read_cluster_labels, write_cluster_labels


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

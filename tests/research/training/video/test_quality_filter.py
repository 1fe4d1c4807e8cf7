import numpy as np
import pytest

from umbo.errors import UmboError
from umbo.research.training.video.quality_filter import judged_frames, left_out, scored


def test_a_recording_is_bad_from_seven_frames_in_ten():
    recordings, place = np.repeat(np.arange(3), 10), np.tile(np.arange(10), 3)
    is_bad, rejected = place < np.repeat([7, 7, 6], 10), place < np.repeat([7, 6, 0], 10)
    scores = scored(is_bad, rejected, recordings, recordings, 0.7)
    assert scores["frames"]["sensitivity"]["value"] == 13 / 20
    assert (scores["recordings"]["n"], scores["recordings"]["bad"]) == (3, 2)
    assert [scores["recordings"][rate]["value"] for rate in ("sensitivity", "specificity")] == [0.5, 1]


@pytest.mark.parametrize("seed", range(8))
def test_whole_groups_are_left_out_and_both_verdicts_are_still_trained_on(seed):
    groups = np.repeat(np.arange(10), 4)
    tested = left_out(groups, groups != 3, seed)
    assert len(set(groups[tested])) == 2
    assert not set(groups[tested]) & {3, *groups[~tested]}


def test_a_table_without_rejections_is_refused(tmp_path):
    for name in "ab":
        (tmp_path / name).touch()
    (tmp_path / "q.csv").write_text("path,time_s,cluster,verdict\na,0,1,accept\nb,0,1,\nb,1,2,\n")
    with pytest.raises(UmboError, match="rejected frames from 0 of its recordings"):
        judged_frames(tmp_path / "q.csv")

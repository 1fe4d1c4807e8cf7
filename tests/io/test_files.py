import errno
import os
import stat
from functools import partial

import pytest

from umbo.errors import UsageError
from umbo.io.files import claim_folder, write_private_file, written_for_editing, written_whole


def test_a_file_is_replaced_only_by_a_complete_one_and_nothing_is_left_beside_it(tmp_path):
    file = tmp_path / "model.umbo"

    def write(*parts):
        with written_whole(file) as stream:
            stream.writelines(parts)

    write(b"fir", b"st")
    with pytest.raises(TypeError):
        write(b"sec", None)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {file: b"first"}
    write(b"third")
    assert file.read_bytes() == b"third"


def test_a_folder_gives_up_earlier_results_but_neither_an_input_nor_a_file_of_the_users(tmp_path):
    (table := tmp_path / "predictions.csv").write_text("mine")
    claim = partial(claim_folder, tmp_path, ["predictions.csv"], mark="evaluation.json")
    with pytest.raises(UsageError, match=r"would replace.*predictions\.csv"):
        claim()
    (tmp_path / "evaluation.json").touch()
    claim(inputs=[None, tmp_path])
    with pytest.raises(UsageError, match="would replace"):
        claim(inputs=[table])
    assert table.read_text() == "mine"


def test_an_empty_folder_in_the_place_of_a_result_is_refused_before_the_work(tmp_path):
    (tmp_path / "predictions.csv").mkdir()
    with pytest.raises(UsageError, match="would replace"):
        claim_folder(tmp_path, ["predictions.csv"], mark="evaluation.json")


def test_a_result_for_editing_is_replaced_until_it_is_edited(tmp_path):
    file = tmp_path / "manifest.csv"
    for text in ("first", "second"):
        with written_for_editing(file):
            file.write_text(text)
    file.write_text("corrected")
    with pytest.raises(UsageError, match="has been edited"), written_for_editing(file):
        file.write_text("third")
    assert file.read_text() == "corrected"


@pytest.mark.skipif(os.name != "posix", reason="Windows flushes no folder")
def test_a_share_that_cannot_flush_a_folder_takes_files_but_a_failing_disk_does_not(tmp_path, monkeypatch):
    def fsync(handle):
        if stat.S_ISDIR(os.fstat(handle).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    code = errno.EINVAL
    write_private_file(tmp_path / "a", b"kept")
    assert (tmp_path / "a").read_bytes() == b"kept"
    code = errno.EIO
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        write_private_file(tmp_path / "b", b"lost")

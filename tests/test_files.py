import pytest

from umbo.files import written_whole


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

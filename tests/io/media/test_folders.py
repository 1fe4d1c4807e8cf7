import os

import pytest

from umbo.io.media import find_media

DICOM = bytes(128) + b"DICM"


def test_media_are_found_in_order_by_suffix_or_content(tmp_path):
    media = {"a/IM0001": DICOM, "a/deep/z.MOV": b"broken", "b.dat": b"\xff\xd8\xff\xe0", "c.jpg": b""}
    others = {
        "DICOMDIR": DICOM + bytes(34) + b"1.2.840.10008.1.3.10",
        "._c.jpg": b"",
        ".cache/d.jpg": b"",
        "notes.txt": b"BMI 23",
        "voice.wav": b"RIFF....WAVE",
    }
    for name, content in (others | dict(reversed(media.items()))).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert list(find_media(tmp_path)) == [tmp_path / name for name in media]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_links_are_followed_but_not_in_circles(tmp_path):
    for name in ("ears", "archive"):
        (tmp_path / name).mkdir()
    (tmp_path / "archive/a.jpg").touch()
    (tmp_path / "archive/back").symlink_to(tmp_path / "ears")
    (tmp_path / "ears/old").symlink_to(tmp_path / "archive")
    (tmp_path / "ears/itself").symlink_to(tmp_path / "ears/itself")
    assert list(find_media(tmp_path / "ears")) == [tmp_path / "ears/old/a.jpg"]

import csv
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from umbo.io.media import MediaError, OwnFaultError, limits, open_media


def test_every_device_format_opens_at_its_expected_size(real_data):
    folder = real_data / "formats"
    expected, found = {}, {}
    for row in csv.DictReader((folder / "expected.csv").read_text(encoding="utf-8").splitlines()):
        with open_media(folder / row["file"]) as media:
            *_, last = media.frames(5)
        expected[row["file"]] = [(int(row["height"]), int(row["width"]))] * 2
        found[row["file"]] = [(media.height, media.width), last.rgb().shape[:2]]
    assert found == expected


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "missing"), (b"", "empty"), (b"Dear colleague", "not a picture or a clip")]
)
def test_the_cause_is_named_without_the_path(tmp_path, content, cause):
    path = tmp_path / "ear.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(MediaError, match=cause) as raised:
        open_media(path)
    assert path.name not in str(raised.value)


def test_a_folder_is_no_file(tmp_path):
    with pytest.raises(MediaError, match="folder"):
        open_media(tmp_path)


def test_a_locked_file_says_so(tmp_path):
    path = tmp_path / "ear.jpg"
    path.touch(mode=0)
    if os.access(path, os.R_OK):
        pytest.skip("needs a user whom file permissions stop")
    with pytest.raises(MediaError, match="permission"):
        open_media(path)


def test_an_oversized_file_is_refused(tmp_path, quadrants, monkeypatch):
    Image.fromarray(quadrants).save(tmp_path / "ear.bmp")
    monkeypatch.setattr(limits, "MAX_PHOTO_BYTES", 1000)
    with pytest.raises(MediaError, match="too large"):
        open_media(tmp_path / "ear.bmp")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no colons in names")
@pytest.mark.parametrize("name", ["oído 耳.mp4", "12:30.mp4", "ear%03d.jpg", "concat:a|b", "-i"])
def test_any_name_opens(make_clip, quadrants, tmp_path, monkeypatch, name):
    make_clip([quadrants] * 3).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    with open_media(name) as media:
        assert len(list(media.frames())) == 3


@pytest.mark.parametrize("text", ["ffconcat version 1.0\nfile clip.ts\n", "#EXTM3U\n#EXTINF:1,\nclip.ts\n"])
def test_a_playlist_does_not_open_the_clip_beside_it(make_clip, quadrants, text):
    playlist = make_clip([quadrants], "clip.ts").with_name("list.mp4")
    playlist.write_text(text)
    with pytest.raises(MediaError, match="not a picture"):
        open_media(playlist)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.mp4", "a.mkv", "a.avi"])
def test_scrambled_bytes_give_frames_or_a_media_error(tmp_path, make_clip, moving, name):
    path = tmp_path / name
    if path.suffix in Image.registered_extensions():
        Image.fromarray(moving[0]).save(path)
    else:
        make_clip(moving[:5], name)
    intact, random = np.fromfile(path, np.uint8), np.random.default_rng(0)
    outcomes = set()
    for changes in range(20):
        data = intact.copy()
        data[random.integers(0, len(data), changes)] = random.integers(0, 256, changes)
        data.tofile(path)
        try:
            with open_media(path) as media:
                outcomes |= {frame.rgb(16).dtype.name for frame in media.frames()}
        except MediaError as error:
            outcomes.add(str(error) if isinstance(error, OwnFaultError) else "refused")
    assert outcomes - {"refused"} == {"uint8"}


def test_a_jpeg_loads_no_other_decoder(tmp_path, quadrants):
    Image.fromarray(quadrants).save(tmp_path / "ear.jpg")
    script = (
        "import sys; from umbo.io.media import open_media; next(open_media(sys.argv[1]).frames()).rgb();"
        "print({'av', 'pydicom', 'pi_heif'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "ear.jpg"]).strip() == b"set()"

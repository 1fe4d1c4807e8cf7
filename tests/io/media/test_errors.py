import errno
import sys

import av
import pytest
from PIL import Image, ImageFile

import umbo
from umbo.io.media import MediaError, OwnFaultError, frame, open_media, pictures


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.fixture
def photo(tmp_path, quadrants):
    Image.fromarray(quadrants).save(tmp_path / "ear.png")
    return tmp_path / "ear.png"


def read(path):
    with open_media(path) as media:
        return next(media.frames()).rgb()


@pytest.mark.parametrize("error", [TypeError("x"), ValueError("truncated"), KeyError("x"), OSError("x")])
def test_a_slip_in_umbo_is_not_blamed_on_the_file(photo, monkeypatch, error):
    monkeypatch.setattr(pictures, "resized", raising(error))
    with pytest.raises(OwnFaultError, match=f"fault of its own: {type(error).__name__}"):
        read(photo)


def test_a_slip_in_a_library_is_not_blamed_on_the_file(photo, monkeypatch):
    monkeypatch.setattr(Image, "_getdecoder", lambda *_: None)
    with pytest.raises(OwnFaultError, match="fault of its own"):
        read(photo)


def test_an_argument_that_a_library_has_dropped_is_umbo_s_fault(make_clip, quadrants, monkeypatch):
    path, av_open = make_clip([quadrants]), av.open
    monkeypatch.setattr(av, "open", lambda *given, **named: av_open(*given, **named, dropped=True))
    with pytest.raises(OwnFaultError, match="TypeError"):
        read(path)


def test_a_missing_module_is_named(photo, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL.PngImagePlugin", None)
    with pytest.raises(OwnFaultError, match="PngImagePlugin"):
        read(photo)


def test_a_failing_disk_is_neither_damage_nor_umbo_s_fault(photo, monkeypatch):
    monkeypatch.setattr(ImageFile.ImageFile, "load", raising(OSError(errno.EIO, "Input/output error")))
    with pytest.raises(MediaError, match="cannot be read: Input/output error"):
        read(photo)


def test_a_reading_gives_umbo_s_fault_as_its_reason(photo, monkeypatch):
    monkeypatch.setattr(frame.Orientation, "turn", raising(TypeError("x")))
    reading = umbo.analyze(photo)
    assert reading.status == "error"
    assert "fault of its own" in reading.reason

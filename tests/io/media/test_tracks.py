"""Files that hold several recordings, tracks or pictures."""

from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

from umbo.io.media import MediaError, limits, open_media

DARK, BRIGHT = 60, 180


def greys(level, count=25, size=(64, 96)):
    return [np.full((*size, 3), level, np.uint8)] * count


def seen(path, per_second=None):
    """The clip's length, its frames' times, and what each recording shows."""
    with open_media(path) as media:
        frames = list(media.frames(per_second))
    levels = {(frame.recording, round(frame.rgb(8).mean() / DARK) * DARK) for frame in frames}
    return media.duration_s, [frame.time_s for frame in frames], sorted(levels)


def joined(*parts):
    parts[0].write_bytes(b"".join([part.read_bytes() for part in parts]))
    return parts[0]


def stamped(path, codec, stamps, levels):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, width=96, height=64, bit_rate=2_000_000)
        random = np.random.default_rng(0)
        for stamp, level in zip(stamps, levels, strict=True):
            # Grain fills a packet of a program stream, so that each frame has a stamp of its own.
            frame = av.VideoFrame.from_ndarray(random.integers(level - 50, level + 50, (64, 96, 3), np.uint8))
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("per_second", [None, 5])
@pytest.mark.parametrize("size", [(64, 96), (96, 160)])
@pytest.mark.parametrize(("suffix", "codec"), [("mts", "libx264"), ("ts", "mpeg2video"), ("mpg", "mpeg2video")])
def test_joined_recordings_are_both_read_and_told_apart(make_clip, suffix, codec, size, per_second):
    first = make_clip(greys(DARK), f"a.{suffix}", codec=codec, rate=25)
    second = make_clip(greys(BRIGHT, size=size), f"b.{suffix}", codec=codec, rate=25)
    duration_s, times, shown = seen(joined(first, second), per_second)
    assert shown == [(0, DARK), (1, BRIGHT)]
    assert duration_s == pytest.approx(2, abs=0.1)
    assert times == sorted(times)
    assert len(times) == pytest.approx(2 * (per_second or 25), abs=1)


def test_joined_browser_recordings_are_both_read(make_clip):
    parts = [make_clip(greys(level), f"{level}.webm", codec="libvpx", rate=25, live="1") for level in (DARK, BRIGHT)]
    _, times, shown = seen(joined(*parts), 5)
    assert (len(times), shown) == (10, [(0, DARK), (1, BRIGHT)])


@pytest.mark.parametrize("count", [25, 400], ids=["near the start", "past where FFmpeg looks"])
def test_another_camera_s_part_on_its_own_track_is_read(make_clip, count):
    first = make_clip(greys(DARK, count), "a.ts", rate=25)
    second = make_clip(greys(BRIGHT), "b.ts", codec="mpeg2video", rate=25, mpegts_start_pid="300")
    _, times, shown = seen(joined(first, second))
    assert (len(times), shown) == (count + 25, [(0, DARK), (1, BRIGHT)])


def test_a_change_of_size_is_another_recording_where_there_is_no_clock(make_clip):
    parts = make_clip(greys(DARK), "a.h264"), make_clip(greys(BRIGHT, size=(96, 160)), "b.h264")
    assert seen(joined(*parts))[2] == [(0, DARK), (1, BRIGHT)]


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "libx264"), ("avi", "mpeg4")])
def test_files_that_cannot_be_joined_end_to_end_say_so(make_clip, suffix, codec):
    parts = [make_clip(greys(level), f"{level}.{suffix}", codec=codec) for level in (DARK, BRIGHT)]
    with pytest.raises(MediaError, match="end to end"):
        open_media(joined(*parts))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mts", "libx264"), ("a.mpg", "mpeg2video"), ("a.mkv", "libx264"), ("a.mp4", "libx264"), ("a.flv", "flv")],
)
def test_a_clock_that_jumps_by_hours_is_closed_up(tmp_path, name, codec):
    stamps = [*range(25), *range(225_000, 225_025)]
    duration_s, times, shown = seen(stamped(tmp_path / name, codec, stamps, [DARK] * 25 + [BRIGHT] * 25))
    assert shown == [(0, DARK), (1, BRIGHT)]
    assert duration_s == pytest.approx(2, abs=0.4)
    assert times == pytest.approx(np.arange(50) / 25, abs=0.4)


@pytest.mark.parametrize(("pause_s", "second"), [(1, 0), (4, 1)])
def test_a_pause_keeps_its_length_and_a_long_one_ends_a_recording(tmp_path, pause_s, second):
    stamps = [*range(25), *range(25 + 25 * pause_s, 50 + 25 * pause_s)]
    _, times, shown = seen(stamped(tmp_path / "a.mkv", "libx264", stamps, [DARK] * 25 + [BRIGHT] * 25))
    assert shown == [(0, DARK), (second, BRIGHT)]
    assert times == pytest.approx(np.array(stamps) / 25)


def test_a_time_lapse_is_one_recording(make_clip):
    _, times, shown = seen(make_clip(greys(DARK, 6), rate=Fraction(1, 5)))
    assert (times, shown) == ([0, 5, 10, 15, 20, 25], [(0, DARK)])


@pytest.mark.parametrize("name", ["a.mts", "a.mkv"])
def test_a_clip_that_is_truly_too_long_is_refused_on_opening(make_clip, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_CLIP_SECONDS", 1)
    with pytest.raises(MediaError, match="too long"):
        open_media(make_clip(greys(DARK, 60), name))


def with_tracks(path, *tracks):
    with av.open(str(path), "w") as container:
        streams = [container.add_stream("libx264", rate=25, width=t[0].shape[1], height=len(t[0])) for t in tracks]
        for stream, pictures in zip(streams, tracks, strict=True):
            for picture in pictures:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("other", [greys(BRIGHT, 1, (256, 384)), greys(BRIGHT, 25, (16, 24))], ids=["still", "preview"])
def test_the_clip_is_read_and_not_the_still_or_preview_beside_it(tmp_path, name, other):
    _, times, shown = seen(with_tracks(tmp_path / name, other, greys(DARK)))
    assert (len(times), shown) == (25, [(0, DARK)])


def test_two_clips_in_one_file_are_read_in_turn_and_again(tmp_path):
    path = with_tracks(tmp_path / "a.mp4", greys(DARK), greys(BRIGHT))
    assert seen(path) == (2, pytest.approx(np.arange(50) / 25), [(0, DARK), (1, BRIGHT)])
    with open_media(path) as media:
        assert [len(list(media.frames())) for _ in range(2)] == [50, 50]


def jpeg_of(picture):
    Image.fromarray(picture).save(file := BytesIO(), "JPEG")
    return file.getvalue()


@pytest.mark.parametrize("head", [b"", b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n"], ids=["bare", "multipart"])
def test_a_stream_of_jpegs_is_a_clip(tmp_path, head):
    (path := tmp_path / "a.mjpeg").write_bytes(b"".join(head + jpeg_of(p) for p in greys(DARK) + greys(BRIGHT)))
    _, times, shown = seen(path)
    assert (len(times), shown) == (50, [(0, DARK), (0, BRIGHT)])


@pytest.mark.parametrize(("between", "size"), [(b"", (16, 24)), (b"\0\0\1\nDualShot_1", (64, 96))])
def test_what_a_camera_appends_to_a_photo_is_no_clip(tmp_path, between, size):
    (path := tmp_path / "a.jpg").write_bytes(jpeg_of(greys(DARK)[0]) + between + jpeg_of(greys(BRIGHT, 1, size)[0]))
    assert seen(path) == (None, [0], [(0, DARK)])


def test_a_tiff_of_several_pages_is_refused_but_not_one_with_a_thumbnail(tmp_path):
    first, second = (Image.fromarray(greys(level)[0]) for level in (DARK, BRIGHT))
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second.resize((12, 8))])
    assert seen(tmp_path / "a.tif")[2] == [(0, DARK)]
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    with pytest.raises(MediaError, match="several pictures"):
        open_media(tmp_path / "a.tif")


def test_each_part_keeps_its_own_shape_of_pixels(make_clip):
    wide = make_clip(
        greys(DARK), "a.ts", prepare=lambda s: setattr(s.codec_context, "sample_aspect_ratio", Fraction(2))
    )
    with open_media(joined(wide, make_clip(greys(BRIGHT, size=(96, 160)), "b.ts"))) as media:
        assert {(frame.width, frame.height) for frame in media.frames()} == {(192, 64), (160, 96)}

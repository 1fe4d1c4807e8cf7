from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from umbo.io.media import MediaError, decode_picture

END = b"\xff\xd9"
KINDS = {"baseline": {}, "progressive": {"progressive": True}, "restarts": {"restart_marker_rows": 1}}
DAMAGE = {
    "lost packet": lambda data: data[: len(data) // 2] + data[len(data) // 2 + 1400 :],
    "cut with an end marker": lambda data: data[: len(data) // 2] + END,
}
QUIRKS = {
    "none": lambda data: data,
    "a few bytes of padding": lambda data: data[:-2] + bytes(range(1, 13)) + END,
    "long padding": lambda data: data[:-2] + bytes(900) + END,
    "padding between headers": lambda data: data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
    "an unknown JFIF version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\3"),
    "padding before restarts": lambda data: data.replace(b"\xff\xd3", b"\0" * 12 + b"\xff\xd3"),
    "a scan's range left empty": lambda data: data.replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1),
    "a trailer": lambda data: data + b"written by the camera",
}


def photo(mode="RGB", **options):
    noise = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    Image.fromarray(noise).resize((321, 243)).convert(mode).save(file := BytesIO(), "JPEG", quality=90, **options)
    return file.getvalue()


@pytest.mark.parametrize("quirk", QUIRKS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_camera_s_quirk_changes_no_pixel(kind, quirk):
    whole = photo(**KINDS[kind])
    frame = decode_picture(QUIRKS[quirk](whole))
    np.testing.assert_array_equal(frame.rgb(), Image.open(BytesIO(whole)))
    np.testing.assert_array_equal(frame.rgb(40), decode_picture(whole).rgb(40))


@pytest.mark.parametrize("quirk", ["none", "padding between headers", "an unknown JFIF version"])
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", KINDS)
def test_damage_is_refused_at_every_size_even_behind_a_quirk(kind, damage, quirk):
    frame = decode_picture(QUIRKS[quirk](DAMAGE[damage](photo(**KINDS[kind]))))
    for side in (None, 20):
        with pytest.raises(MediaError, match="damaged"):
            frame.rgb(side)


@pytest.mark.parametrize("mode", ["L", "CMYK"])
def test_damage_is_refused_in_any_colours(mode):
    with pytest.raises(MediaError, match="damaged"):
        decode_picture(DAMAGE["lost packet"](photo(mode))).rgb()


def test_a_packet_that_came_twice_is_damage():
    data = photo()
    with pytest.raises(MediaError, match="damaged"):
        decode_picture(data[:6400] + data[5000:]).rgb()


def test_one_thread_s_damage_is_not_another_s():
    def is_whole(data):
        try:
            return decode_picture(data).rgb().any()
        except MediaError:
            return False

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(is_whole, [photo(), DAMAGE["lost packet"](photo())] * 20)) == [True, False] * 20

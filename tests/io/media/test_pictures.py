import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from umbo.io.media import Frame, MediaError, decode_picture, open_media


def encoded(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_a_photo_is_one_frame_whatever_its_suffix(tmp_path, quadrants, assert_looks_like, kind):
    path = tmp_path / "ear.mp4"
    path.write_bytes(encoded(Image.fromarray(quadrants), kind))
    with open_media(path) as media:
        (frame,) = media.frames(per_second=5)
    assert (media.width, media.height, media.is_clip, media.duration_s) == (96, 64, False, None)
    assert frame.time_s == 0
    assert_looks_like(frame.rgb(), quadrants)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(quadrants, assert_looks_like, kind, orientation):
    image = Image.fromarray(quadrants)
    image.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image))
    frame = decode_picture(encoded(image, kind, exif=image.getexif()))
    assert (frame.height, frame.width) == expected.shape[:2]
    assert_looks_like(frame.rgb(), expected)
    assert_looks_like(frame.rgb(48), expected[::2, ::2])


def test_a_png_whose_exif_follows_its_pixels_is_turned_too(quadrants, assert_looks_like):
    image = Image.fromarray(quadrants)
    image.getexif()[0x0112] = 6
    data = encoded(image, "PNG", exif=image.getexif())
    exif, pixels, end = (data.index(name) - 4 for name in (b"eXIf", b"IDAT", b"IEND"))
    moved = data[:exif] + data[pixels:end] + data[exif:pixels] + data[end:]
    assert_looks_like(decode_picture(moved).rgb(), np.rot90(quadrants, -1))


def test_sizes_come_in_any_order_and_are_never_enlarged(quadrants):
    frame = decode_picture(encoded(Image.fromarray(quadrants), "JPEG"))
    small = frame.rgb(12)
    frame.rgb()[:] = 0
    assert frame.rgb(1000).shape == (64, 96, 3)
    assert frame.rgb().any()
    np.testing.assert_array_equal(frame.rgb(12), small)


def test_fine_stripes_shrink_to_grey():
    stripes = np.zeros((700, 700, 3), np.uint8)
    stripes[:, ::2] = 255
    assert np.abs(Frame.from_rgb(stripes).rgb(45).astype(int) - 128).max() < 10


def test_a_wrapped_array_survives_reuse_of_its_buffer(quadrants):
    buffer = quadrants.copy()
    frame = Frame.from_rgb(buffer, time_s=2.0)
    buffer[:] = 0
    np.testing.assert_array_equal(frame.rgb(), quadrants)
    with pytest.raises(MediaError, match="uint8"):
        Frame.from_rgb(quadrants / 255)


@pytest.mark.parametrize(
    ("mode", "value", "kind", "expected"),
    [
        ("I;16", 100 * 257, "PNG", (100, 100, 100)),
        ("F", 0.2, "TIFF", (51, 51, 51)),
        ("RGBA", (200, 100, 0, 128), "PNG", (100, 50, 0)),
        ("LA", (200, 0), "PNG", (0, 0, 0)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
    ],
)
def test_every_mode_becomes_opaque_rgb(mode, value, kind, expected):
    pixels = decode_picture(encoded(Image.new(mode, (8, 8), value), kind)).rgb()
    np.testing.assert_allclose(pixels[4, 4], expected, atol=1)


def test_an_embedded_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    red_for_blue = red_for_blue.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))
    red = Image.new("RGB", (8, 8), (200, 0, 0))
    for profile, expected in [(red_for_blue, (0, 0, 200)), (b"broken", (200, 0, 0))]:
        pixels = decode_picture(encoded(red, "PNG", icc_profile=profile)).rgb()
        np.testing.assert_allclose(pixels[0, 0], expected, atol=2)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG"])
def test_an_animation_is_a_clip_with_its_own_timing(tmp_path, kind):
    first, *rest = (Image.new("RGB", (8, 8), (level,) * 3) for level in (0, 100, 200))
    path = tmp_path / "loop"
    first.save(path, kind, save_all=True, append_images=rest, duration=[40, 500, 40], lossless=True)
    with open_media(path) as media:
        frames, thinned = list(media.frames()), list(media.frames(2))
    assert media.is_clip
    assert [(frame.time_s, frame.rgb()[0, 0, 0]) for frame in frames] == [(0, 0), (0.04, 100), (0.54, 200)]
    assert [frame.time_s for frame in thinned] == [0, 0.54]


def test_an_animated_png_s_stand_in_is_not_one_of_its_frames(tmp_path):
    stand_in, *played = (Image.new("RGB", (8, 8), (level,) * 3) for level in (0, 100, 200))
    stand_in.save(tmp_path / "loop.png", save_all=True, default_image=True, append_images=played, duration=40)
    with open_media(tmp_path / "loop.png") as media:
        for _ in range(2):
            assert [(frame.time_s, frame.rgb()[0, 0, 0]) for frame in media.frames()] == [(0, 100), (0.04, 200)]


def test_a_header_of_200_megapixels_passes_and_one_of_3600_does_not(quadrants):
    data = encoded(Image.fromarray(quadrants), "JPEG")
    size = struct.pack(">HH", 64, 96)
    assert decode_picture(data.replace(size, struct.pack(">HH", 12240, 16320))).width == 16320
    with pytest.raises(MediaError, match=r"60000 x 60000.*limit"):
        decode_picture(data.replace(size, struct.pack(">HH", 60000, 60000)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_a_truncated_photo_says_so(moving, kind):
    data = encoded(Image.fromarray(moving[0]), kind)
    with pytest.raises(MediaError, match="truncated"):
        decode_picture(data[: len(data) * 2 // 3]).rgb()

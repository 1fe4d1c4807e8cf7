from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from umbo.io.media import MediaError, limits, open_media


def dataset_of(pixels, photometric="RGB", **elements):
    dataset = Dataset()
    dataset.SOPClassUID = uid.VLEndoscopicImageStorage
    dataset.set_pixel_data(pixels, photometric, pixels.itemsize * 8)
    dataset.update(elements)
    return dataset


def with_fragments(dataset, syntax, payloads, **options):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate(payloads, **options)
    dataset["PixelData"].is_undefined_length = True
    return dataset


@pytest.fixture
def read(tmp_path):
    def frames(dataset, per_second=None, *, cut=False):
        path = tmp_path / "IM0001"
        dataset.save_as(path, enforce_file_format=True)
        if cut:
            path.write_bytes(path.read_bytes()[:-500])
        with open_media(path) as media:
            return list(media.frames(per_second))

    return frames


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_a_loop_is_timed_and_thinned(read, moving, syntax):
    dataset = dataset_of(np.stack(moving[:10]), FrameTime=100)
    dataset.file_meta.TransferSyntaxUID = syntax
    frames = read(dataset, 2)
    assert [frame.time_s for frame in frames] == [0, 0.5]
    np.testing.assert_array_equal(frames[1].rgb(), moving[5])


def test_jpeg_in_ybr_is_converted_once(read, quadrants, assert_looks_like):
    dataset = dataset_of(quadrants, PhotometricInterpretation="YBR_FULL_422")
    (frame,) = read(with_fragments(dataset, uid.JPEGBaseline8Bit, [jpeg_of(quadrants)]))
    assert_looks_like(frame.rgb(), quadrants)


@pytest.mark.parametrize(("kind", "expected"), [("MONOCHROME2", [0, 51, 255]), ("MONOCHROME1", [255, 204, 0])])
def test_deep_grey_fills_the_range(read, kind, expected):
    (frame,) = read(dataset_of(np.array([[0, 200, 1000]], np.uint16), kind))
    assert frame.rgb()[0, :, 1].tolist() == expected


@pytest.mark.parametrize(("bits", "full"), [(16, 65535), (8, 255)])
def test_a_palette_is_looked_up(read, bits, full):
    dataset = dataset_of(np.array([[0, 1]], np.uint8), "PALETTE COLOR")
    for channel, levels in {"Red": [full, 0], "Green": [0, 0], "Blue": [0, full]}.items():
        dataset.add_new(f"{channel}PaletteColorLookupTableDescriptor", "US", [2, 0, bits])
        dataset.add_new(f"{channel}PaletteColorLookupTableData", "OW", np.array(levels, "<u2").tobytes())
    assert read(dataset)[0].rgb().tolist() == [[[255, 0, 0], [0, 0, 255]]]


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts"])
def test_wrapped_video_is_a_clip(read, make_clip, quadrants, assert_looks_like, name):
    clip = make_clip([quadrants] * 10, name).read_bytes()
    dataset = with_fragments(dataset_of(quadrants), uid.MPEG4HP41F, [clip], fragments_per_frame=3)
    frames = read(dataset)
    assert len(frames) == 10
    assert_looks_like(frames[-1].rgb(), quadrants)
    with pytest.raises(MediaError, match="truncated"):
        read(dataset, cut=True)


@pytest.mark.parametrize("count", [1, 3])
def test_truncated_pixels_say_so(read, moving, count):
    with pytest.raises(MediaError, match="truncated"):
        read(dataset_of(np.stack(moving[:count]).squeeze()), cut=True)


def test_an_unknown_compression_is_named(read, quadrants):
    with pytest.raises(MediaError, match="JPEG 2000 Part 2"):
        read(with_fragments(dataset_of(quadrants), uid.JPEG2000MC, [b"data"]))


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_loop_can_be_closed_halfway(tmp_path, moving):
    dataset_of(np.stack(moving[:10])).save_as(tmp_path / "IM0001", enforce_file_format=True)
    with open_media(tmp_path / "IM0001") as media:
        frames = media.frames()
        first = next(frames)
    frames.close()
    np.testing.assert_array_equal(first.rgb(), moving[0])


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_a_window_sets_black_and_white_though_no_pixel_reaches_them(read, depth):
    dataset = dataset_of(np.array([[70, 130]], depth), "MONOCHROME2", WindowCenter=100.5, WindowWidth=101)
    assert read(dataset)[0].rgb()[0, :, 0].tolist() == [51, 204]


def test_an_empty_window_is_no_window(read):
    dataset = dataset_of(np.array([[0, 1000]], np.uint16), "MONOCHROME2", WindowCenter=None, WindowWidth=None)
    assert read(dataset)[0].rgb()[0, :, 0].tolist() == [0, 255]


def test_a_lookup_table_of_grey_keeps_its_own_range(read):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [2, 0, 8])
    table.add_new("LUTData", "US", [51, 204])
    dataset = dataset_of(np.array([[0, 1]], np.uint16), "MONOCHROME2", VOILUTSequence=[table])
    assert read(dataset)[0].rgb()[0, :, 0].tolist() == [51, 204]


def test_colour_of_fewer_than_eight_bits_fills_the_range(read):
    dataset = dataset_of(np.array([[[63, 21, 0]] * 2], np.uint8), BitsStored=6, HighBit=5)
    assert read(dataset)[0].rgb()[0, 0].tolist() == [255, 85, 0]


def test_a_deflated_file_is_measured_by_what_it_unpacks_to_and_not_by_its_header(read, monkeypatch):
    dataset = dataset_of(np.zeros((2, 2, 3), np.uint8), ICCProfile=bytes(100_000))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    monkeypatch.setattr(limits, "MAX_PHOTO_BYTES", 50_000)
    with pytest.raises(MediaError, match="may unpack to"):
        read(dataset)


def jpeg_of(pixels, **options):
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", **options)
    return jpeg.getvalue()


def test_a_jpeg_with_adobes_marker_is_converted_once(read, quadrants, assert_looks_like):
    jpeg = jpeg_of(quadrants, extra=b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x01")
    dataset = dataset_of(quadrants, PhotometricInterpretation="YBR_FULL_422")
    assert_looks_like(read(with_fragments(dataset, uid.JPEGBaseline8Bit, [jpeg]))[0].rgb(), quadrants)


@pytest.mark.filterwarnings("ignore:The end of the encapsulated")
@pytest.mark.parametrize("options", [{}, {"has_bot": False}, {"has_bot": False, "fragments_per_frame": 2}])
def test_a_loop_of_jpegs_is_thinned_and_checked(read, options):
    greys = np.stack([np.full((32, 48, 3), level, np.uint8) for level in range(0, 200, 20)])
    dataset = dataset_of(greys, PhotometricInterpretation="YBR_FULL_422", FrameTime=100)
    with_fragments(dataset, uid.JPEGBaseline8Bit, [*map(jpeg_of, greys)], **options)
    assert [frame.rgb(12).mean() for frame in read(dataset, 2)] == pytest.approx([0, 100], abs=1)
    with pytest.raises(MediaError, match="truncated"):
        read(dataset, cut=True)
    dataset.Rows = 8
    with pytest.raises(MediaError, match="damaged"):
        read(dataset)


@pytest.mark.parametrize("photometric", ["YBR_FULL_422", "RGB", "MONOCHROME2"])
def test_a_damaged_jpeg_is_refused_in_any_colours(read, moving, photometric):
    pixels = moving[0][..., 0] if photometric == "MONOCHROME2" else moving[0]
    dataset = dataset_of(pixels, "RGB" if pixels.ndim == 3 else photometric, PhotometricInterpretation=photometric)
    jpeg = jpeg_of(pixels, keep_rgb=photometric == "RGB")
    assert read(with_fragments(dataset, uid.JPEGBaseline8Bit, [jpeg]))[0].rgb().shape == moving[0].shape
    with pytest.raises(MediaError, match="damaged"):
        read(with_fragments(dataset, uid.JPEGBaseline8Bit, [jpeg[:-600] + jpeg[-2:]]))


@pytest.mark.parametrize("element", ["Columns", "BitsAllocated", "PhotometricInterpretation", "PixelData"])
def test_a_missing_element_is_damage(read, quadrants, element):
    dataset = dataset_of(quadrants)
    delattr(dataset, element)
    with pytest.raises(MediaError, match="damaged"):
        read(dataset)

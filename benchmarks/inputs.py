"""What the timings run on. Each input is made once, and kept in the user's cache folder until this file changes.

The large ones are synthetic, except for the HEIC: a real clip, enlarged and saved as devices save theirs.
"""

import hashlib
import shutil
from functools import wraps
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from platformdirs import user_cache_path
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from benchmarks.measure import DATA
from umbo.io.media import open_media
from umbo.io.media.clip_writer import write_clip
from umbo.io.media.encoding import as_jpeg
from umbo.research.datasets.cases import read_cases

CACHE = user_cache_path("umbo-benchmarks") / hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
UNSEEN = sorted((DATA / "other-cameras").glob("*.jpg"))
REAL_CLIP, SHORT_CLIP = DATA / "video/drum.mp4", DATA / "video/short-dim.mp4"
HEIC = DATA / "formats/heic/rotated_arrow.heic"
"""A phone's own file, which shows no ear: the locked libraries decode HEIC and cannot encode it."""

_FPS = 30
_BT709 = {"colorspace": 1, "color_primaries": 1, "color_trc": 1}
_HLG = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}


def cached(name):
    """Turn `make(path, *arguments)` into a function of the arguments that gives the path."""

    def decorate(make):
        @wraps(make)
        def made(*arguments):
            path = CACHE / name.format(*arguments)
            if not path.exists():
                CACHE.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(dir=CACHE) as scratch:  # so that an interrupted run leaves no half
                    make(Path(scratch, path.name), *arguments)
                    Path(scratch, path.name).rename(path)
            return path

        return made

    return decorate


@cached("12-megapixels.jpg")
def large_photo(path):
    path.write_bytes(as_jpeg(next(_enlarged(4032, 3024, start=150))))


@cached("{}-photos")
def photos(path, count):
    path.mkdir()
    for at, photo in enumerate(islice(cycle(UNSEEN), count)):
        shutil.copyfile(photo, path / f"{at:05}.jpg")


@cached("{}-labelled")
def labelled(path, count):
    """Class folders."""
    cases = read_cases(DATA / "chile")
    for at in np.random.default_rng(0).permutation(len(cases))[:count]:
        (path / cases[at].label).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cases[at].path, path / cases[at].label / f"{at}.jpg")


@cached("1080p.mp4")
def clip_1080p(path):
    """Ten seconds of H.264 in which every frame is needed for the next, so that none can be skipped."""
    write_clip(path, islice(_enlarged(1920, 1080), 10 * _FPS))


@cached("{}-minutes.mp4")
def long_clip(path, minutes):
    _repeat(clip_1080p(), path, 6 * minutes)


@cached("4k-{}-s.mp4")
def clip_4k(path, seconds):
    _repeat(_second_of_4k(), path, seconds)


@cached("hdr-{}-s.mp4")
def clip_hdr(path, seconds):
    _repeat(_second_of_hdr(), path, seconds)


@cached("loop-{}-s.dcm")
def dicom_loop(path, seconds):
    """Baseline JPEG frames, as endoscopy towers store them."""
    loop = Dataset()
    loop.file_meta = FileMetaDataset()
    loop.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    loop.SOPClassUID, loop.SOPInstanceUID = uid.MultiFrameTrueColorSecondaryCaptureImageStorage, uid.generate_uid()
    loop.Columns, loop.Rows, loop.NumberOfFrames, loop.CineRate = 1280, 720, seconds * _FPS, _FPS
    loop.SamplesPerPixel, loop.PhotometricInterpretation, loop.PlanarConfiguration = 3, "YBR_FULL_422", 0
    loop.BitsAllocated, loop.BitsStored, loop.HighBit, loop.PixelRepresentation = 8, 8, 7, 0
    jpegs = cycle(map(as_jpeg, _enlarged(loop.Columns, loop.Rows)))
    loop.PixelData = encapsulate(list(islice(jpegs, loop.NumberOfFrames)))
    loop.save_as(path, enforce_file_format=True)


@cached("4k.mp4")
def _second_of_4k(path):
    _write_hevc(path, (3840, 2160), "yuv420p", _BT709, megabits=25)


@cached("hdr.mp4")
def _second_of_hdr(path):
    _write_hevc(path, (1920, 1080), "yuv420p10le", _HLG, megabits=10)


def _write_hevc(path, size, pixel_format, colours, megabits):
    with av.open(path, "w") as container:
        options = {"preset": "ultrafast", "x265-params": "log-level=none"}
        stream = container.add_stream("libx265", rate=_FPS, options=options)
        codec = stream.codec_context
        (codec.width, codec.height), codec.pix_fmt, codec.bit_rate = size, pixel_format, megabits * 10**6
        for tag, code in colours.items():
            setattr(codec, tag, code)
        for pixels in islice(_enlarged(*size, start=150), _FPS):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


def _enlarged(width, height, start=0):
    """The real clip, with a sensor's grain so that it costs as much to decode as a camera's."""
    grain = np.random.default_rng(0).integers(0, 8, (height + 120, width, 3), np.uint8)
    with open_media(REAL_CLIP) as media:
        for at, frame in enumerate(islice(media.frames(), start, None)):
            yield cv2.add(cv2.resize(frame.rgb(), (width, height)), grain[at * 37 % 120 :][:height])


def _repeat(clip, path, times):
    """The same packets over and over, without encoding them again."""
    with av.open(path, "w") as target:
        stream = None
        for turn in range(times):
            with av.open(clip) as source:
                video = source.streams.video[0]
                stream = stream or target.add_stream_from_template(video)
                for packet in (packet for packet in source.demux(video) if packet.dts is not None):
                    packet.pts, packet.dts = packet.pts + turn * video.duration, packet.dts + turn * video.duration
                    packet.stream = stream
                    target.mux(packet)

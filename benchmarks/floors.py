"""The least that any program must do with a file: decode it. Each library is imported only when it is needed.

python -m benchmarks.floors PATH...
"""

import sys
from pathlib import Path


def decode(path):
    """Every frame of a file, or of every file below a folder, on all cores and with no conversion."""
    if path.is_dir():
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor() as pool:
            return sum(pool.map(decode, path.rglob("*.*")))
    return {".mp4": _clip, ".dcm": _dicom, ".heic": _heic, ".jpg": _jpeg}[path.suffix](path)


def _clip(path):
    import av

    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def _dicom(path):
    from pydicom.pixels import iter_pixels

    return sum(1 for _ in iter_pixels(path, raw=True))


def _heic(path):
    import pi_heif

    return len(pi_heif.read_heif(path))


def _jpeg(path):
    from PIL import Image

    with Image.open(path) as image:
        image.load()
    return 1


if __name__ == "__main__":
    print(sum(decode(Path(name)) for name in sys.argv[1:]))

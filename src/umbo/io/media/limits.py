"""The largest input that is opened. Each limit is well above what clinics bring."""

from umbo.io.media.errors import DAMAGED, MediaError

MAX_PHOTO_PIXELS = 300_000_000  # phones reach 200 million
MAX_CLIP_PIXELS = 70_000_000  # a frame of 8K video has 33 million
MAX_CLIP_SECONDS = 2 * 60 * 60
MAX_CLIP_FRAMES = 1_000_000  # stops a clip whose clock stands still
MAX_PHOTO_BYTES = 1_000_000_000  # a photo's file is held in memory; clips are streamed
MAX_FILE_BYTES = 100_000_000_000


def check_pixels(width: int, height: int, limit: int) -> None:
    if width < 1 or height < 1:
        raise MediaError(DAMAGED)
    if width * height > limit:
        raise MediaError(
            f"The picture is too large: {width} x {height} pixels, and the limit is "
            f"{limit / 1e6:g} megapixels. Save it at a smaller size."
        )


def check_length(seconds: float, frames: int = 0) -> None:
    if seconds > MAX_CLIP_SECONDS or frames > MAX_CLIP_FRAMES:
        raise MediaError(
            f"The clip is too long: the limit is {MAX_CLIP_SECONDS / 60:g} minutes and "
            f"{MAX_CLIP_FRAMES:,} frames. Cut out the part that shows the ear."
        )


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise MediaError(f"The file is too large: {size / 1e9:.1f} GB, and the limit is {limit / 1e9:g} GB.")

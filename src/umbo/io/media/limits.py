"""The largest input that is opened. Each limit is well above what clinics bring."""

from umbo.io.media.errors import DAMAGED, MediaError
from umbo.language import gettext

MAX_PHOTO_PIXELS = 300_000_000  # phones reach 200 million
MAX_CLIP_PIXELS = 70_000_000  # a frame of 8K video has 33 million
MAX_CLIP_SECONDS = 2 * 60 * 60
MAX_CLIP_FRAMES = 1_000_000  # stops a clip whose clock stands still
MAX_PHOTO_BYTES = 1_000_000_000  # a photo's file is held in memory; clips are streamed
MAX_FILE_BYTES = 100_000_000_000


def check_pixels(width: int, height: int, limit: int) -> None:
    if width < 1 or height < 1:
        raise MediaError(gettext(DAMAGED))
    if width * height > limit:
        raise MediaError(
            gettext(
                "The picture is too large: %(width)s x %(height)s pixels, and the limit is %(most)g "
                "megapixels. Save it at a smaller size.",
                width=width,
                height=height,
                most=limit / 1000000.0,
            )
        )


def check_length(seconds: float, frames: int = 0) -> None:
    if seconds > MAX_CLIP_SECONDS or frames > MAX_CLIP_FRAMES:
        raise MediaError(
            gettext(
                "The clip is too long: the limit is %(minutes)g minutes and %(frames)s frames. "
                "Cut out the part that shows the ear.",
                minutes=MAX_CLIP_SECONDS / 60,
                frames=f"{MAX_CLIP_FRAMES:,}",
            )
        )


def check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise MediaError(
            gettext(
                "The file is too large: %(size).1f GB, and the limit is %(most)g GB.",
                size=size / 1000000000.0,
                most=limit / 1000000000.0,
            )
        )

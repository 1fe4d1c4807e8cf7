"""Photos, clips and DICOM files as upright sRGB frames."""

from umbo.media.base import Media
from umbo.media.errors import MediaError, OwnFaultError
from umbo.media.folders import find_media
from umbo.media.frame import Frame
from umbo.media.opening import decode_picture, open_media

__all__ = ["Frame", "Media", "MediaError", "OwnFaultError", "decode_picture", "find_media", "open_media"]

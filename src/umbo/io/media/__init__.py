"""Photos, clips and DICOM files as upright sRGB frames."""

from umbo.io.media.errors import MediaError, OwnFaultError
from umbo.io.media.folders import find_media
from umbo.io.media.frame import Frame, Media
from umbo.io.media.opening import decode_picture, open_media

__all__ = ["Frame", "Media", "MediaError", "OwnFaultError", "decode_picture", "find_media", "open_media"]

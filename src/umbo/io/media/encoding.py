"""Pixels as a file that any viewer opens."""

from base64 import b64encode

import cv2

from umbo.arrays import Rgb


def as_jpeg(pixels: Rgb, quality: int = 92) -> bytes:
    """With no metadata."""
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def data_url(jpeg: bytes) -> str:
    """A JPEG as an address that a page can show without a request."""
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"

"""Change a photo as another camera, another program or a mishap would. None of this is training's code."""

import cv2
import numpy as np

from umbo.core.imaging.field import find_field


def _circle(photo):
    return find_field(photo).circle.scaled(max(photo.shape[:2]))


def _outside(photo, circle):
    rows, columns = np.ogrid[: photo.shape[0], : photo.shape[1]]
    return np.hypot(columns - circle.x, rows - circle.y) > circle.radius


def tinted(photo, gains):
    return (photo * np.float32(gains)).clip(0, 255).astype(np.uint8)


def stripped(photo):
    """The square inside the speculum's circle."""
    circle = _circle(photo)
    half = 0.7 * circle.radius
    rows, columns = (slice(max(0, round(centre - half)), round(centre + half)) for centre in (circle.y, circle.x))
    return photo[rows, columns]


def borderless(photo):
    """A synthetic stand-in for a cheap ear camera: no surround, a violet cast, few pixels and bright walls."""
    small = cv2.resize(stripped(photo), (320, 320), interpolation=cv2.INTER_AREA)
    x = np.linspace(-1, 1, 320, dtype=np.float32)
    return reencoded(tinted(small * (1 + 0.4 * (x**2 + x[:, None] ** 2))[..., None], (1.0, 0.93, 1.1)))


def on_white(photo):
    slide = np.where(_outside(photo, _circle(photo))[..., None], np.uint8(255), photo)
    return np.pad(slide, ((60, 90), (200, 120), (0, 0)), constant_values=255)


def in_a_circle(photo):
    return np.pad(photo * ~_outside(photo, _circle(photo))[..., None], ((20, 20), (80, 80), (0, 0)))


def reencoded(photo):
    return cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], cv2.IMREAD_COLOR)


def covered(photo, drum):
    """The drum's left three quarters behind a wall of the colour of the canal."""
    height, width = photo.shape[:2]
    outside = _outside(photo, _circle(photo))
    wall = np.percentile(photo[~outside], 75, axis=0)
    alpha = ((drum.x + 0.4 * drum.rx) * width - np.arange(width)) / (0.03 * width) + 0.5
    alpha = alpha.clip(0, 1)[None, :, None] * ~outside[..., None]
    return (photo * (1 - alpha) + wall * alpha).astype(np.uint8).reshape(height, width, 3)


def canal_alone(photo, drum):
    """The largest square beside the drum, or None when the drum leaves too little room."""
    height, width = photo.shape[:2]
    circle = _circle(photo)
    away = np.array([circle.x - drum.x * width, circle.y - drum.y * height])
    distance = np.linalg.norm(away) + 1e-6
    radius = (circle.radius + distance - max(drum.rx * width, drum.ry * height)) / 2
    if radius < 0.35 * circle.radius:
        return None
    x, y = np.array([circle.x, circle.y]) + away / distance * (circle.radius - radius)
    return photo[
        max(0, round(y - 0.8 * radius)) : round(y + 0.8 * radius),
        max(0, round(x - 0.8 * radius)) : round(x + 0.8 * radius),
    ]


HARMLESS = {
    "mirrored": lambda photo: photo[:, ::-1],
    "turned": np.rot90,
    "re-encoded": reencoded,
    "resized": lambda photo: cv2.resize(photo, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA),
    "on a white slide": on_white,
    "stripped of its surround": stripped,
}
RUINOUS = {
    "blurred by 2% of its width": lambda photo: cv2.GaussianBlur(photo, (0, 0), 0.02 * photo.shape[1]),
    "at 10% exposure": lambda photo: tinted(photo, 0.1),
    "at 400% exposure": lambda photo: tinted(photo, 4),
}

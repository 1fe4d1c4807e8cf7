"""The ways in which a photo is changed on its way into a data set. Each takes pixels and a random generator."""

import cv2
import numpy as np
from PIL import Image, ImageEnhance

from umbo.io.media.encoding import as_jpeg


def saved(pixels, quality=90):
    return cv2.imdecode(np.frombuffer(as_jpeg(pixels, quality), np.uint8), cv2.IMREAD_COLOR_RGB)


def re_encoded(pixels, rng):
    return saved(pixels, int(rng.integers(30, 80)))


def resized(pixels, rng):
    scale = rng.uniform(160, 900) / max(pixels.shape[:2])
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def cropped(pixels, rng):
    height, width = (np.array(pixels.shape[:2]) * rng.uniform(0.65, 0.95)).astype(int)
    top, left = rng.integers(0, (len(pixels) - height, pixels.shape[1] - width))
    return pixels[top : top + height, left : left + width]


def rotated(pixels, rng):
    turned = Image.fromarray(pixels).rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR, bool(rng.integers(2)))
    return np.asarray(turned)


def mirrored(pixels, rng):
    return np.flip(pixels, rng.integers(2))


def recoloured(pixels, rng):
    curves = 255 * (pixels / 255) ** rng.uniform(0.7, 1.4) * rng.uniform(0.8, 1.2, 3) * rng.uniform(0.8, 1.2)
    picture = Image.fromarray(curves.clip(0, 255).astype(np.uint8))
    return np.asarray(ImageEnhance.Color(picture).enhance(rng.uniform(0.4, 1.5)))


SINGLE_CHANGES = (re_encoded, resized, cropped, rotated, mirrored, recoloured)


def three_changes(pixels, rng):
    for at in rng.choice(len(SINGLE_CHANGES), 3, replace=False):
        pixels = np.ascontiguousarray(SINGLE_CHANGES[at](pixels, rng))
    return pixels


CHANGES = (*SINGLE_CHANGES, three_changes)

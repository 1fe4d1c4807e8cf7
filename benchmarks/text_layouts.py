"""Synthetic screens with a name on them, to test the text detector. None of this is its training's code.

The fonts, the words and half of the scripts are not among those that it learned from. Debian has the fonts in
`fonts-urw-base35` and `fonts-droid-fallback`.
"""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import other_cameras as change
from umbo.clinic import export

_URW, _NOTO = Path("/usr/share/fonts/opentype/urw-base35"), Path(export.__file__).parent / "fonts"
_DROID = Path("/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf")
_LATIN = ("Jane Testname 2019-03-04", "TESTNAME^JOHN", "O. Exämple", "04/03/2019 10:41", "ID 0012345", "Li Wu")
_FACES = (
    *("NimbusSans-Regular", "NimbusSansNarrow-Bold", "NimbusMonoPS-Regular", "NimbusRoman-Italic", "C059-Roman"),
    *("P052-Bold", "URWBookman-Light", "URWGothic-Book", "URWGothic-Demi", "Z003-MediumItalic"),
)
_WRITINGS = (
    *((_URW / f"{face}.otf", _LATIN) for face in _FACES),
    (_URW / "P052-Roman.otf", ("Μαρία Παπαδοπούλου", "Иванова Мария")),
    (_DROID, ("やまだ はなこ", "山田花子")),
    (_NOTO / "NotoSansHebrew-Regular.ttf", ("ישראל ישראלי",)),
    (_NOTO / "NotoSansThai-Regular.ttf", ("สมชาย ใจดี",)),
    (_NOTO / "NotoSansDevanagari-Regular.ttf", ("अनीता शर्मा",)),
)
_INKS = ((255, 255, 255), (255, 255, 255), (0, 0, 0), (255, 230, 0), (40, 255, 60), (0, 220, 255), (220, 20, 20))
_PANELS = ((255, 205, 215), (245, 245, 245), (20, 40, 90), (60, 60, 60), (0, 0, 0), (230, 160, 120))


def _fitted(picture, width, height):
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)


def _round(photo, side):
    return _fitted(change.stripped(photo), side, side) * _disc(side)[..., None]


def _disc(side):
    return np.hypot(*np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]) < 0.98


def _panel(rng, width, height):
    return np.full((height, width, 3), _PANELS[rng.integers(len(_PANELS))], np.uint8)


def app_screen(photo, rng):
    screen = _panel(rng, 720, 1280)
    screen[300:1020] = _round(photo, 720) if rng.random() < 0.5 else _fitted(change.stripped(photo), 720, 720)
    return screen, (360, rng.choice([rng.uniform(200, 270), rng.uniform(1050, 1120)]))


def side_panel(photo, rng):
    screen = _panel(rng, 1920, 1080)
    screen[:, 640:] = _fitted(change.stripped(photo), 1280, 1080)
    return screen, (320, rng.uniform(100, 980))


def title_bar(photo, rng):
    screen = _panel(rng, 640, 540)
    screen[60:] = _fitted(change.stripped(photo), 640, 480)
    return screen, (rng.uniform(200, 440), 30)


def over_a_borderless_picture(photo, rng):
    return _fitted(change.stripped(photo), 1280, 720), (rng.uniform(250, 1030), rng.choice([45, 675]))


def beside_the_circle(photo, rng):
    return np.pad(_round(photo, 720), ((0, 0), (480, 80), (0, 0))), (240, rng.uniform(50, 670))


def across_the_rim(photo, rng):
    angle = rng.uniform(0, 2 * np.pi)
    screen = np.pad(_round(photo, 600), ((60, 60), (180, 180), (0, 0)))
    return screen, (480 + 280 * np.cos(angle), 360 + 280 * np.sin(angle))


def inside_the_circle(photo, rng):
    return np.pad(_round(photo, 480), ((0, 0), (80, 80), (0, 0))), (rng.uniform(260, 380), rng.uniform(110, 370))


LAYOUTS = (
    *(app_screen, side_panel, title_bar, over_a_borderless_picture),
    *(beside_the_circle, across_the_rim, inside_the_circle),
)


def written_on(screen, centre, rng):
    """The screen as a JPEG would keep it, where the ink is, and the ink's median contrast in grey levels."""
    font, texts = _WRITINGS[rng.integers(len(_WRITINGS))]
    size = max(10, round(min(screen.shape[:2]) * np.exp(rng.uniform(np.log(0.018), np.log(0.09)))))
    layer = Image.new("L", screen.shape[1::-1])
    centre = tuple(map(float, centre))
    ImageDraw.Draw(layer).text(centre, str(rng.choice(texts)), 255, ImageFont.truetype(font, size), anchor="mm")
    angle = rng.choice([0, 0, 0, 0, 0, 90, 180, rng.uniform(-40, 40)])
    ink = np.asarray(layer.rotate(angle, Image.Resampling.BICUBIC, center=centre))
    alpha = ink[..., None] / np.float32(255) * np.float32(rng.choice([1, 1, 1, 0.7, 0.4]))
    written = (screen * (1 - alpha) + np.float32(_INKS[rng.integers(len(_INKS))]) * alpha).astype(np.uint8)
    solid = ink > ink.max() // 2
    contrast = np.median(cv2.absdiff(written, screen).max(axis=2)[solid])
    jpeg = cv2.imencode(".jpg", written[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 96))])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), solid, contrast

"""Train the network that finds burnt-in text, on public photos with synthetic text. Needs the `train` extra.

python -m benchmarks.train_text_detector OUT.onnx
"""

import string
import sys
from collections import deque
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont
from torch import nn

from benchmarks.measure import DATA
from umbo.clinic import export

SOURCES = {  # and how often each is drawn
    "chile/train": 2,
    "turkey": 2,
    "ohio": 3,
    "teaching/AOM": 5,
    "not-ear/dermoscopy": 1,
    "not-ear/throat": 1,
    "not-ear/teeth-mouth": 1,
}
STEPS, BATCH, SIDE, STRIDE = 9000, 32, 96, 8
REPLAYED = 6  # of each batch are clean pieces that looked like text

_OURS, _MATPLOTLIB = Path(export.__file__).parent / "fonts", Path(get_data_path(), "fonts", "ttf")
_LATIN = [
    *(path for path in sorted(_MATPLOTLIB.glob("DejaVu*.ttf")) if "Display" not in path.name),
    *sorted(_MATPLOTLIB.glob("STIXGeneral*.ttf")),
    *(_MATPLOTLIB / f"{name}.ttf" for name in ("cmr10", "cmss10", "cmtt10", "cmb10", "cmti10")),
    *sorted(_OURS.glob("NotoSans-*.ttf")) * 2,
]
_ALPHABETS = (string.ascii_lowercase * 3 + string.ascii_uppercase, string.ascii_uppercase, string.digits * 2 + "/-:.")
_OTHER_SCRIPTS = (
    (_OURS / "WenQuanYiMicroHei.ttf", (0x4E00, 0x9000)),
    (_OURS / "WenQuanYiMicroHei.ttf", (0xAC00, 0xD700)),
    (_OURS / "NotoSansArabic-Regular.ttf", (0x627, 0x63A)),
    (_MATPLOTLIB / "DejaVuSans.ttf", (0x561, 0x586)),
    (_MATPLOTLIB / "DejaVuSans.ttf", (0x10D0, 0x10F0)),
)
_font = cache(ImageFont.truetype)
rng = np.random.default_rng(0)


def pick(items):
    return items[rng.integers(len(items))]


def between(low, high):
    """Uniform in the logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def photos_in(source):
    paths = [path for path in sorted((DATA / source).rglob("*")) if path.suffix.lower() in (".jpg", ".png")]
    return [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in rng.permutation(paths)[:400]]


def line_of_text():
    """Its ink, from 0 to 255."""
    if rng.random() < 0.25:
        file, codes = pick(_OTHER_SCRIPTS)
        text = "".join(map(chr, rng.integers(*codes, rng.integers(2, 7))))
    else:
        file, text = pick(_LATIN), pick(string.ascii_uppercase)
        text += "".join(rng.choice([*pick(_ALPHABETS), " ", " "], rng.integers(2, 12)))
    font = _font(file, round(between(8, 36)))
    left, top, right, bottom = font.getbbox(text)
    layer = Image.new("L", (right - left + 4, bottom - top + 4))
    draw = ImageDraw.Draw(layer)
    draw.fontmode = "1" if rng.random() < 0.15 else "L"
    draw.text((2 - left, 2 - top), text, 255, font)
    ink = np.asarray(layer)
    if font.size < 15 and rng.random() < 0.25:  # a camera's own blocky letters
        return cv2.resize(ink, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    return ink


def colour():
    return np.float32(pick([(255,) * 3, (0,) * 3, rng.integers(0, 2, 3) * 255, rng.integers(0, 256, 3)]))


def painted(picture, ink, paint, opacity=1.0):
    alpha = ink[..., None] * np.float32(opacity / 255)
    return picture + (paint - picture) * alpha


def background(photo):
    """A piece of a photo, with what is no text: hairs, glints, panels and marks."""
    side = min(round(SIDE * between(0.4, 4)), *photo.shape[:2])
    top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
    piece = np.rot90(photo[top : top + side, left : left + side], rng.integers(4))
    piece = cv2.resize(piece, (SIDE, SIDE), interpolation=cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR)
    piece = piece * np.float32(between(0.7, 1.4) * rng.uniform(0.85, 1.15, 3))
    if rng.random() < 0.3:
        piece += between(0.5, 3) * (piece - cv2.GaussianBlur(piece, (0, 0), between(1, 3)))
    marks, kind = np.zeros((SIDE, SIDE), np.uint8), rng.random()
    if kind < 0.12:
        along = np.linspace(0, 1, 16)[:, None]
        for start, bend, end in rng.uniform(-40, SIDE + 40, (rng.integers(1, 9), 3, 2)):
            hair = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
            cv2.polylines(marks, [hair.astype(np.int32)], False, 255, pick([1, 1, 2, 3]), cv2.LINE_AA)
        marks = cv2.GaussianBlur(marks, (0, 0), between(0.4, 1.5))
        piece = painted(piece, marks, np.float32(pick([(40, 25, 20), (255, 245, 230)])), rng.uniform(0.4, 1))
    elif kind < 0.18:
        for centre in rng.normal(SIDE / 2, between(8, 30), (rng.integers(1, 16), 2)):
            cv2.ellipse(marks, (centre.tolist(), (between(1, 12), between(1, 5)), rng.uniform(0, 180)), 255, -1)
        piece = painted(piece, cv2.GaussianBlur(marks, (0, 0), between(0.5, 1.5)), 255)
    elif kind < 0.36:
        cv2.rectangle(marks, *rng.integers(-SIDE, 2 * SIDE, (2, 2)).tolist(), 255, -1)
        piece = painted(piece, marks if rng.random() < 0.6 else 255 - marks, colour())
    elif kind < 0.4:
        cv2.circle(marks, rng.integers(0, SIDE, 2).tolist(), round(between(10, 80)), 255, pick([-1, -1, 2]))
        piece = painted(piece, marks, colour())
    return piece.clip(0, 255)


def example(photo, lines):
    """A picture, and how much of each of its cells is writing."""
    piece, ink = background(photo), np.zeros((SIDE, SIDE), np.uint8)
    if rng.random() < 0.5:
        line = pick(lines)
        angle = pick([0, 0, 0, 0, 90, 180, 270, rng.uniform(0, 360), rng.uniform(-20, 20)])
        move = cv2.getRotationMatrix2D((0, 0), angle, 1) @ np.diag([between(0.75, 1.25), 1, 1])
        move[:, 2] = rng.integers(8, SIDE - 8, 2) - np.rint(move[:, :2] @ line.shape[::-1] / 2)
        ink = cv2.warpAffine(line, move, (SIDE, SIDE))
        solid, under = ink > 100, piece
        for _ in range(8):  # until it can be seen
            paint, opacity = colour(), pick([1, rng.uniform(0.2, 1)])
            if not solid.any() or opacity * np.abs(under[solid].mean(axis=0) - paint) @ (0.3, 0.5, 0.2) > 14:
                break
        if rng.random() < 0.15:
            piece = painted(piece, cv2.dilate(ink, np.ones((3, 3))), 255 - paint, opacity)
        piece = painted(piece, ink, paint, opacity)
    if rng.random() < 0.3:
        piece = cv2.GaussianBlur(piece, (0, 0), between(0.4, 1.1))
    if rng.random() < 0.2:
        piece = piece + rng.standard_normal((SIDE, SIDE, 1), np.float32) * between(1, 7)
    piece = piece.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.7:
        jpeg = cv2.imencode(".jpg", piece[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 96))])[1]
        piece = cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)
    if rng.random() < 0.25:  # the edge of a field
        radius, angle = between(50, 500), rng.uniform(0, 2 * np.pi)
        centre = SIDE / 2 + (radius - rng.uniform(0, 40)) * np.array([np.cos(angle), np.sin(angle)])
        field = cv2.circle(np.zeros_like(ink), centre.astype(int).tolist(), round(radius), 1, -1)
        piece, ink = piece * field[..., None], ink * field
    writing = cv2.morphologyEx(np.float32(ink > 60), cv2.MORPH_CLOSE, np.ones((9, 9)))
    return piece, cv2.resize(writing, (SIDE // STRIDE,) * 2, interpolation=cv2.INTER_AREA)


class Detector(nn.Module):
    """From RGB pixels to the log-odds of text in each cell of 8 by 8."""

    def __init__(self):
        super().__init__()
        layers, before = [], 3
        for width, stride, gap in ((16, 2, 1), (32, 2, 1), (32, 1, 1), (48, 2, 1), (48, 1, 1), (48, 1, 2), (48, 1, 1)):
            layers += [nn.Conv2d(before, width, 3, stride, gap, gap, bias=False), nn.BatchNorm2d(width), nn.ReLU(True)]
            before = width
        self.layers = nn.Sequential(*layers, nn.Conv2d(before, 1, 1))

    def forward(self, pixels):
        return self.layers(pixels.permute(0, 3, 1, 2) / 64 - 2)[:, 0]


def main(out):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    sources = [photos for source, times in SOURCES.items() for photos in [photos_in(source)] * times]
    lines = [line_of_text() for _ in range(12_000)]
    network = Detector().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=STEPS, pct_start=0.1)
    misleading = deque(maxlen=1500)
    for step in range(STEPS):
        batch = [example(pick(pick(sources)), lines) for _ in range(BATCH - REPLAYED)]
        clean = [at for at, (_, share) in enumerate(batch) if not share.any()]
        for piece, share in (pick(misleading or batch) for _ in range(REPLAYED)):
            batch.append((np.rot90(piece, turns := rng.integers(4)), np.rot90(share, turns)))
        pixels, share = (torch.from_numpy(np.stack(part)).float() for part in zip(*batch, strict=True))
        text, clear = share > 0.35, nn.functional.max_pool2d(share, 3, 1, 1) == 0
        logits = network(pixels)
        if clean:
            misleading.append(batch[clean[logits[clean].amax(dim=(1, 2)).argmax()]])
        missed, alarms = nn.functional.softplus(-logits[text]), nn.functional.softplus(logits[clear])
        # One false alarm loses a picture, so the worst count most.
        loss = missed.mean() + alarms.topk(len(missed)).values.mean() + alarms.mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 100 == 0:
            print(f"Step {step}: loss {loss.item():.3f}", flush=True)
    sizes = {"pixels": {1: "height", 2: "width"}, "text": {1: "rows", 2: "columns"}}
    names = {"input_names": ["pixels"], "output_names": ["text"]}
    torch.onnx.export(network.eval(), (pixels[:1],), out, dynamic_axes=sizes, dynamo=False, **names)


if __name__ == "__main__":
    main(sys.argv[1])

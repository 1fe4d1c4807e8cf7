"""One ear's thresholds as audiologists draw them: red circles on the right, blue crosses on the left, loss downward."""

from math import log2

from markupsafe import Markup

from umbo.core.protocol import Hearing
from umbo.core.protocol.hearing import PASS_DB
from umbo.vocabulary import Side

WIDTH, HEIGHT = 360, 264

_COLOURS = {Side.RIGHT: "#c4261d", Side.LEFT: "#1f5fb4"}
_OCTAVES_HZ = (250, 500, 1000, 2000, 4000, 8000)
_LOWEST_DB, _HIGHEST_DB = -10, 120
_LEFT, _RIGHT, _TOP = 42, 354, 26


def audiogram_svg(hearing: Hearing, side: Side, description: str) -> Markup:
    """For a page or a PDF. The levels that pass a screen are shaded."""
    points = [(_x(hz), _y(db)) for hz, db in sorted(hearing.thresholds_db.items())]
    levels, bottom = range(_LOWEST_DB, _HIGHEST_DB + 1, 10), _y(_HIGHEST_DB)
    grid = [f"M{_LEFT} {_y(db)}H{_RIGHT}" for db in levels] + [f"M{_x(hz)} {_TOP}V{bottom}" for hz in _OCTAVES_HZ]
    shapes = [
        f'<rect x="{_LEFT}" y="{_TOP}" width="{_RIGHT - _LEFT}" height="{_y(PASS_DB) - _TOP}" fill="#e3f3e8"/>',
        f'<path d="{"".join(grid)}" fill="none" stroke="#c9d3d9" stroke-width="0.7"/>',
        *(_text(_x(hz), _TOP - 9, f"{hz} Hz" if hz == _OCTAVES_HZ[-1] else hz, "middle") for hz in _OCTAVES_HZ),
        *(_text(_LEFT - 6, _y(db) + 3.5, db, "end") for db in levels),
        _text(_LEFT - 6, _TOP - 13, "dB HL", "end"),
        f'<g fill="none" stroke="{_COLOURS[side]}" stroke-width="1.8">',
        f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" stroke-width="1.2"/>',
        *(_mark(x, y, side) for x, y in points),
        "</g>",
    ]
    opening = (
        '<svg xmlns="http://www.w3.org/2000/svg" class="audiogram" viewBox="0 0 {} {}" role="img" aria-label="{}">'
    )
    return Markup(opening).format(WIDTH, HEIGHT, description) + Markup("".join(shapes) + "</svg>")


def _x(hz: int) -> float:
    return round(_LEFT + 22 + 53 * log2(hz / _OCTAVES_HZ[0]), 1)


def _y(db: int) -> float:
    return _TOP + 1.75 * (db - _LOWEST_DB)


def _text(x: float, y: float, words: object, anchor: str) -> str:
    style = f'text-anchor="{anchor}" font-family="sans" font-size="10.5" fill="#55656f"'
    return f'<text x="{x}" y="{y}" {style}>{words}</text>'


def _mark(x: float, y: float, side: Side) -> str:
    if side is Side.RIGHT:
        return f'<circle cx="{x}" cy="{y}" r="5" fill="#ffffff"/>'
    return f'<path d="M{x - 5} {y - 5}l10 10m0 -10l-10 10"/>'

"""The one way to make a Matplotlib figure: in the pages' colours, without pyplot, with text kept as text."""

import io
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font
from matplotlib.text import Text

_FONTS = Path(__file__).parents[2] / "clinic" / "export" / "fonts"

INK, MUTED, LINE = "#16232b", "#55656f", "#dbe2e6"
ACCENT, GOOD, CAUTION, ALERT = "#0b6b78", "#1c6b3c", "#835200", "#a3271f"
SERIES = (ACCENT, "#d55e00", "#5b4b9e", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", MUTED)
"""Colours for lines, mostly from Okabe and Ito's palette for colour-blind readers."""

_RENDERING: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "umbo",
}


def new_figure(width_in: float = 5.0, height_in: float = 3.4) -> tuple[Figure, Axes]:
    """A figure with one pair of axes."""
    figure = Figure(figsize=(width_in, height_in), layout="constrained", facecolor="white")
    axes = figure.add_subplot(facecolor="white", axisbelow=True)
    axes.set_prop_cycle(color=SERIES)
    axes.grid(color=LINE, linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(colors=MUTED, labelsize=9, length=3)
    for label in (axes.xaxis.label, axes.yaxis.label, axes.title):
        label.set_color(INK)
    return figure, axes


def as_svg(figure: Figure, description: str) -> Markup:
    """Markup to put in a page. `description` is what a screen reader says."""
    document = _rendered(figure, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))).decode()
    # Every figure names its groups alike, and a page may hold an id only once.
    element = re.sub(r'<g id="[^"]*"', "<g", document.partition("<svg")[2])
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(element)


def as_png(figure: Figure, dpi: int = 150) -> bytes:
    return _rendered(figure, format="png", dpi=dpi, metadata={"Software": None})


@cache
def _other_scripts() -> list[str]:
    """The report's fonts for Umbo's languages, whose letters Matplotlib's own font lacks. Those have a bold too."""
    files = [
        file for bold in _FONTS.glob("NotoSans?*-Bold.ttf") for file in _FONTS.glob(bold.name.replace("Bold", "*"))
    ]
    for file in files:
        fontManager.addfont(file)
    return list(dict.fromkeys(get_font(file).family_name for file in files))


def _rendered(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_RENDERING), warnings.catch_warnings():
        if options["format"] == "svg":  # the browser's fonts draw the text
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for text in figure.findobj(Text):
            text.set(parse_math=False, usetex=False)
            if not text.get_text().isascii():
                text.set_fontfamily([*text.get_fontfamily(), *_other_scripts()])
        figure.savefig(buffer, **options)
    return buffer.getvalue()

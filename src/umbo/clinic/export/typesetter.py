"""Text in a PDF that can print anyone's name."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from fpdf import FPDF
from fpdf.fonts import TTFFont
from matplotlib import get_data_path

from umbo.io.pages.figures import INK

_FONTS = Path(__file__).parent / "fonts"
_FALLBACKS = (
    *(_FONTS / f"NotoSans{script}-Regular.ttf" for script in ("Arabic", "Hebrew", "Devanagari", "Thai")),
    Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"),  # symbols, Armenian and Georgian
    _FONTS / "WenQuanYiMicroHei.ttf",
)
_MM_PER_POINT_OF_LINE = 0.47


@dataclass(frozen=True, slots=True)
class Text:
    words: str
    size: float = 9
    colour: str = INK
    bold: bool = False
    above_mm: float = 0


class Typesetter(FPDF):
    """Sets text in whichever font has its letters."""

    def __init__(self) -> None:
        super().__init__(format="A4")
        self.c_margin = 0
        self.alias_nb_pages(None)  # type: ignore[arg-type]  # or a typed "{nb}" would become a number
        self._unloaded, self._fallbacks = list(_FALLBACKS), list[str]()
        self._printable = {ord("\n")}
        self._load("sans", _FONTS / "NotoSans-Regular.ttf")
        self.set_font("sans")

    def put(self, texts: Sequence[Text], x: float, width: float, align: str = "L") -> None:
        """One below the other, from the current height. Long text runs on to the next page."""
        for text in texts:
            if text.words:
                self.set_xy(x, self.y + text.above_mm)
                self.multi_cell(width, _line_mm(text), self._prepare(text), align=align, new_x="LEFT", new_y="NEXT")

    def aside(self, texts: Sequence[Text], x: float, width: float, align: str = "L") -> None:
        """As `put`, in a header or footer, which may interrupt another text."""
        shaping = self.text_shaping
        self.put(texts, x, width, align)
        self.text_shaping = shaping

    def height_of(self, texts: Sequence[Text], width: float) -> float:
        return sum(text.above_mm + len(self.lines_of(text, width)) * _line_mm(text) for text in texts if text.words)

    def lines_of(self, text: Text, width: float) -> list[str]:
        words = self._prepare(text)
        return cast(list[str], self.multi_cell(width, _line_mm(text), words, align="L", dry_run=True, output="LINES"))

    def keep_together(self, height: float) -> None:
        if self.will_page_break(height):
            self.add_page()

    def _prepare(self, text: Text) -> str:
        words = "".join(map(self._visible, text.words.expandtabs(4)))
        self.set_font("sans", "B" if text.bold else "", text.size)
        self.set_text_color(text.colour)
        self.set_text_shaping(not words.isascii())  # shaping is slow, and plain Latin needs none
        return words

    def _visible(self, letter: str) -> str:
        """A letter that no font has prints as its code point, never as a blank."""
        if ord(letter) not in self._printable and (unicodedata.category(letter) == "Cf" or _selects_variant(letter)):
            return ""
        while ord(letter) not in self._printable and self._unloaded:  # the last is large, and seldom needed
            file = self._unloaded.pop(0)
            self._load(file.stem.lower(), file)
            self._fallbacks.append(file.stem.lower())
            self.set_fallback_fonts(self._fallbacks, exact_match=False)
        return letter if ord(letter) in self._printable else f"[U+{ord(letter):04X}]"

    def _load(self, family: str, file: Path) -> None:
        self.add_font(family, "", file)
        if "Regular" in file.name and (bold := file.with_name(file.name.replace("Regular", "Bold"))).exists():
            self.add_font(family, "B", bold)
        self._printable.update(cast(TTFFont, self.fonts[family]).cmap)


def _selects_variant(letter: str) -> bool:
    return "VARIATION SELECTOR" in unicodedata.name(letter, "")


def _line_mm(text: Text) -> float:
    return text.size * _MM_PER_POINT_OF_LINE

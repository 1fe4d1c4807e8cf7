"""The page that every printout shares: its margins, columns, panels and pictures. It knows of no visit."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from umbo import __version__
from umbo.clinic.export import wording
from umbo.clinic.export.pictures import close_up
from umbo.clinic.export.typesetter import Text, Typesetter
from umbo.io.media.encoding import as_jpeg
from umbo.io.pages.figures import ACCENT, LINE, MUTED
from umbo.language import current_language
from umbo.vocabulary import Side

# In millimetres. Nothing is drawn below 279, so the page also fits US Letter.
LEFT, WIDTH, GAP, _TOP, FOOT = 15, 180, 8, 13, 268
COLUMN = (WIDTH - GAP) / 2
COLUMNS = (LEFT, LEFT + COLUMN + GAP)
_PADDING, _THUMBNAIL = 2.5, 20
WHITE, PALE, PALE_CAUTION = "#ffffff", "#f1f4f6", "#fdf3dc"


class Document(Typesetter):
    """It has no page until `add_page`."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.set_title(title)
        self.set_creator(f"Umbo {__version__}")
        self.set_lang(current_language())
        self.set_margins(LEFT, _TOP)
        self.set_auto_page_break(True, self.h - FOOT + 2)

    def rule(self, y: float, x: float = LEFT, width: float = WIDTH, colour: str = LINE) -> None:
        with self.local_context(draw_color=colour, line_width=0.3):
            self.line(x, y, x + width, y)

    def panel(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        with self.local_context(fill_color=fill):
            self.rect(x, y, width, height, "F", round_corners=True, corner_radius=1.2)

    def side_by_side(
        self, blocks: Sequence[Sequence[Text]], fill: str | None = None, above_mm: float = 3, gap: float = GAP
    ) -> None:
        """Columns of equal width that start level, on one page."""
        width, inset = (WIDTH + gap) / len(blocks) - gap, _PADDING if fill else 0
        if not (height := max(self.height_of(block, width - 2 * inset) for block in blocks)):
            return
        self.keep_together(above_mm + height + 2 * inset)
        top = self.y + above_mm
        for at, block in enumerate(blocks):
            x = LEFT + at * (width + gap)
            if fill and block:
                self.panel(x, top, width, height + 2 * inset, fill)
            self.set_y(top + inset)
            self.put(block, x + inset, width - 2 * inset)
        self.set_y(top + height + 2 * inset)

    def section(self, title: str, texts: Sequence[Text]) -> None:
        if any(text.words for text in texts):
            self.keep_together(min(32, 8 + self.height_of(texts, WIDTH)))
            self.put([label(title, ACCENT, above_mm=4), *texts], LEFT, WIDTH)

    def picture(self, file: Path, side: Side, box: tuple[float, float, float, float], pixels: int = 1600) -> None:
        """An ear, marked with its side, in the box of x, y, width and height."""
        x, y, width, height = box
        self.panel(*box, "#000000")
        jpeg = BytesIO(as_jpeg(close_up(file, pixels)))
        self.image(
            jpeg, x + 0.5, y + 0.5, width - 1, height - 1, keep_aspect_ratio=True, alt_text=wording.ear_title(side)
        )
        badge = 6 if height > _THUMBNAIL else 3.2
        self.panel(x, y, badge, badge, "#000000")
        self.set_y(y + 0.2)
        self.put([Text(wording.side_letter(side), 2 * badge, WHITE, bold=True)], x, badge, "C")


def label(words: str, colour: str = MUTED, above_mm: float = 0) -> Text:
    return Text(words.upper(), 7, colour, bold=True, above_mm=above_mm)

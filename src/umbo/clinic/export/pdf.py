"""The two-ear report, in a PDF that can print anyone's name."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import cast

from fpdf import FPDF
from fpdf.fonts import TTFFont
from matplotlib import get_data_path

from umbo import __version__
from umbo.clinic.export import wording
from umbo.clinic.export.pictures import close_up
from umbo.clinic.records import Amendment, EarRecord, Stage, Visit
from umbo.core.pipeline.reading import DISCLAIMER
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.io.media.encoding import as_jpeg
from umbo.io.pages.figures import ACCENT, ALERT, CAUTION, INK, LINE, MUTED
from umbo.language import N_, gettext
from umbo.vocabulary import SAME_DAY

_FONTS = Path(__file__).parent / "fonts"
_FALLBACKS = (
    *(_FONTS / f"NotoSans{script}-Regular.ttf" for script in ("Arabic", "Hebrew", "Devanagari", "Thai")),
    Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"),  # symbols, Armenian and Georgian
    _FONTS / "WenQuanYiMicroHei.ttf",
)
_MM_PER_POINT_OF_LINE = 0.47

# In millimetres. Nothing is drawn below 279, so the page also fits US Letter.
_LEFT, _WIDTH, _GAP, _TOP, _FOOT = 15, 180, 8, 13, 268
_COLUMN = (_WIDTH - _GAP) / 2
_COLUMNS = (_LEFT, _LEFT + _COLUMN + _GAP)
_PICTURE, _PLOT, _PADDING = 54, 56, 2.5
_WHITE, _PALE, _PALE_CAUTION = "#ffffff", "#f1f4f6", "#fdf3dc"

_FOOTERS = {
    Stage.DRAFT: N_("Otoscopy, %(when)s, draft. Page %(page)d"),
    Stage.UNCONFIRMED: N_("Otoscopy, %(when)s, unconfirmed. Page %(page)d"),
    Stage.CONFIRMED: N_("Otoscopy, %(when)s, confirmed. Page %(page)d"),
}


def report_pdf(visit: Visit, clinic_name: str = "") -> bytes:
    report = _Report(visit)
    _warnings(report, visit)
    _heading(report, visit, clinic_name)
    _pictures(report, visit)
    report.side_by_side([_findings(ear) for ear in visit.ears])
    report.section(gettext("In plain words, for the patient or parent"), _explanations(visit))
    _tympanograms(report, visit)
    report.side_by_side([_suggestion(ear) for ear in visit.ears], fill=_PALE, above_mm=4)
    report.section(gettext("Symptoms"), [Text(wording.sentence(wording.symptoms(visit)))])
    report.section(gettext("Note"), [Text(visit.entries.note)])
    report.section(gettext("History"), _history(visit))
    return bytes(report.output())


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
        self.add_font("sans", "B", _FONTS / "NotoSans-Bold.ttf")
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
        self._printable.update(cast(TTFFont, self.fonts[family]).cmap)


def _selects_variant(letter: str) -> bool:
    return "VARIATION SELECTOR" in unicodedata.name(letter, "")


def _line_mm(text: Text) -> float:
    return text.size * _MM_PER_POINT_OF_LINE


class _Report(Typesetter):
    def __init__(self, visit: Visit) -> None:
        super().__init__()
        self._visit = visit
        self.set_title(gettext("Otoscopy report"))
        self.set_creator(f"Umbo {__version__}")
        self.set_lang("en")
        self.set_margins(_LEFT, _TOP)
        self.set_auto_page_break(True, self.h - _FOOT + 2)
        self.add_page()

    def header(self) -> None:
        """A page that strays from the first still says whose it is, and what is urgent."""
        if self.page > 1:
            urgent = gettext(SAME_DAY) if self._visit.red_flags else ""
            texts = [Text(urgent, 9, ALERT, bold=True), Text(wording.patient_name(self._visit), bold=True)]
            self.aside([*texts, Text(_facts(self._visit, " · "), 8, MUTED)], _LEFT, _WIDTH)
            self.rule(self.y + 2)
            self.set_y(self.y + 4)

    def footer(self) -> None:
        visit = self._visit
        self.rule(_FOOT)
        self.set_y(_FOOT + 1.5)
        self.aside([Text(gettext(DISCLAIMER), 7, MUTED)], _LEFT, _WIDTH)
        self.set_y(_FOOT + 1.5)
        page = gettext(_FOOTERS[visit.stage], when=wording.moment(visit.started_at), page=self.page)
        self.aside([Text(page, 7, MUTED)], _LEFT, _WIDTH, "R")

    def rule(self, y: float, x: float = _LEFT, width: float = _WIDTH, colour: str = LINE) -> None:
        with self.local_context(draw_color=colour, line_width=0.3):
            self.line(x, y, x + width, y)

    def panel(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        with self.local_context(fill_color=fill):
            self.rect(x, y, width, height, "F", round_corners=True, corner_radius=1.2)

    def side_by_side(
        self, blocks: Sequence[Sequence[Text]], fill: str | None = None, above_mm: float = 3, gap: float = _GAP
    ) -> None:
        """Columns of equal width that start level, on one page."""
        width, inset = (_WIDTH + gap) / len(blocks) - gap, _PADDING if fill else 0
        if not (height := max(self.height_of(block, width - 2 * inset) for block in blocks)):
            return
        self.keep_together(above_mm + height + 2 * inset)
        top = self.y + above_mm
        for at, block in enumerate(blocks):
            x = _LEFT + at * (width + gap)
            if fill and block:
                self.panel(x, top, width, height + 2 * inset, fill)
            self.set_y(top + inset)
            self.put(block, x + inset, width - 2 * inset)
        self.set_y(top + height + 2 * inset)

    def section(self, title: str, texts: Sequence[Text]) -> None:
        if any(text.words for text in texts):
            self.keep_together(min(32, 8 + self.height_of(texts, _WIDTH)))
            self.put([_label(title, ACCENT, above_mm=4), *texts], _LEFT, _WIDTH)


def _label(words: str, colour: str = MUTED, above_mm: float = 0) -> Text:
    return Text(words.upper(), 7, colour, bold=True, above_mm=above_mm)


def _facts(visit: Visit, between: str) -> str:
    return between.join(map(wording.sentence, wording.patient_facts(visit)))


def _warnings(report: _Report, visit: Visit) -> None:
    if flags := wording.red_flag_list(visit):
        texts = [Text(gettext(SAME_DAY), 12, _WHITE, bold=True), Text(f"{wording.sentence(flags)}.", 10, _WHITE)]
        report.side_by_side([texts], fill=ALERT, above_mm=0)
        report.ln(3)
    if visit.stage is not Stage.CONFIRMED:
        report.side_by_side(
            [[Text(wording.confirmation(visit), 10, CAUTION, bold=True)]], fill=_PALE_CAUTION, above_mm=0
        )
        report.ln(3)


def _heading(report: _Report, visit: Visit, clinic_name: str) -> None:
    top = report.y
    report.put([Text(gettext("Otoscopy report"), 18, ACCENT, bold=True)], _LEFT, _COLUMN)
    below = report.y
    report.set_y(top + 3)
    report.put([Text(clinic_name, 10, MUTED)], _COLUMNS[1], _COLUMN, "R")
    report.set_y(max(below, report.y) + 1)
    report.rule(report.y, colour=ACCENT)
    patient = [
        _label(gettext("Patient")),
        Text(wording.patient_name(visit), 13, bold=True),
        Text(_facts(visit, "\n"), 8.5),
    ]
    examiner = visit.entries.examiner
    amended_since = visit.amendments and isinstance(visit.history[-1], Amendment)
    examination = [
        _label(gettext("Examination")),
        Text(wording.moment(visit.started_at), 10, bold=True, above_mm=0.6),
        Text(examiner and gettext("Examined by %(name)s.", name=examiner), 8.5),
        Text(wording.confirmation(visit) if visit.confirmed_by else "", 8.5),
        Text(gettext("Amended since: see the end of this report.") if amended_since else "", 8.5, CAUTION),
    ]
    report.side_by_side([patient, examination])


def _pictures(report: _Report, visit: Visit) -> None:
    report.side_by_side([[Text(wording.ear_title(ear.side), 12, bold=True)] for ear in visit.ears], above_mm=4)
    top = report.y + 1
    if not any(ear.capture for ear in visit.ears):
        return
    small = (_PICTURE - 2 * 1.5) / 3
    for x, ear in zip(_COLUMNS, visit.ears, strict=True):
        if ear.capture is None:
            report.panel(x, top, _COLUMN, _PICTURE, _PALE)
            report.set_y(top + _PICTURE / 2 - 2)
            report.put([Text(gettext("No picture"), 9, MUTED)], x, _COLUMN, "C")
            continue
        best, *others = ear.capture.pictures
        _picture(report, best, ear, (x, top, _COLUMN - (small + 1.5 if others else 0), _PICTURE))
        for at, other in enumerate(others[:3]):
            _picture(report, other, ear, (x + _COLUMN - small, top + at * (small + 1.5), small, small))
    report.set_y(top + _PICTURE)


def _picture(report: _Report, picture: Path, ear: EarRecord, box: tuple[float, float, float, float]) -> None:
    x, y, width, height = box
    large = height == _PICTURE
    report.panel(*box, "#000000")
    jpeg = BytesIO(as_jpeg(close_up(picture, 1600 if large else 480)))
    report.image(
        jpeg, x + 0.5, y + 0.5, width - 1, height - 1, keep_aspect_ratio=True, alt_text=wording.ear_title(ear.side)
    )
    badge = 6 if large else 3.2
    report.panel(x, y, badge, badge, "#000000")
    report.set_y(y + 0.2)
    report.put([Text(wording.side_letter(ear.side), 2 * badge, _WHITE, bold=True)], x, badge, "C")


def _findings(ear: EarRecord) -> list[Text]:
    title = wording.labelled(wording.ear_title(ear.side), gettext("Clinician's diagnosis"))
    return [
        _label(title, ACCENT),
        Text(wording.diagnosis(ear), 12, INK if ear.findings.answered else MUTED, bold=ear.findings.answered),
        Text(wording.sentence(wording.features(ear, space="\xa0")), 8.5),
    ]


def _plottable(trace: Tympanogram | None) -> Tympanogram | None:
    """An entry such as "B" has neither a curve nor a peak to mark."""
    return (
        trace if trace and (trace.curve or None not in (trace.peak_pressure_dapa, trace.peak_compliance_ml)) else None
    )


def _tympanograms(report: _Report, visit: Visit) -> None:
    if not any(ear.tympanogram for ear in visit.ears):
        return
    plotted = [_plottable(ear.tympanogram) for ear in visit.ears]
    blocks = [
        [
            _label(_tympanogram_title(ear), ACCENT),
            Text(wording.tympanogram(ear, visit.age_months) or gettext("Not recorded"), 8.5),
        ]
        for ear in visit.ears
    ]
    report.keep_together(6 + max(report.height_of(block, _COLUMN) for block in blocks) + _PLOT * any(plotted))
    report.side_by_side(blocks, above_mm=4)
    if any(plotted):
        from umbo.core.tympanometry.plot import plot_png

        top = report.y + 2
        for x, ear, trace in zip(_COLUMNS, visit.ears, plotted, strict=True):
            if trace:
                plot = BytesIO(plot_png(trace, visit.age_months))
                report.image(plot, x, top, _COLUMN, _PLOT, keep_aspect_ratio=True, alt_text=_tympanogram_title(ear))
        report.set_y(top + _PLOT)


def _tympanogram_title(ear: EarRecord) -> str:
    return wording.labelled(wording.ear_title(ear.side), gettext("Tympanogram"))


def _suggestion(ear: EarRecord) -> list[Text]:
    if not (lines := wording.suggestion(ear)):
        return []
    label = _label(wording.labelled(wording.ear_title(ear.side), gettext(wording.SUGGESTION)))
    return [label, Text(lines[0], 9.5, bold=True), Text(" ".join(lines[1:]), 7.5, MUTED)]


def _explanations(visit: Visit) -> list[Text]:
    urgent = gettext(
        "Because of the warning sign at the top of this report, a doctor needs to see you or your child today."
    )
    texts = [Text(urgent, 9.5, ALERT, bold=True)] if visit.red_flags else []
    said = [(wording.ear_title(ear.side), wording.explanation(ear.findings)) for ear in visit.ears]
    if ears := [Text(wording.labelled(title, words), 9.5, above_mm=1) for title, words in said if words]:
        provisional = [] if visit.confirmed_by else [gettext("A clinician has yet to confirm this, so it may change.")]
        closing = gettext("Ask your clinician what to do next, and seek help if things get worse.")
        texts += [*ears, Text(" ".join([*provisional, closing]), 9.5, above_mm=1)]
    return texts


def _history(visit: Visit) -> list[Text]:
    return [
        Text(line, 8, INK if at == 0 else MUTED, bold=at == 0, above_mm=at == 0)
        for made in visit.history
        for at, line in enumerate(wording.history_lines(made))
    ]

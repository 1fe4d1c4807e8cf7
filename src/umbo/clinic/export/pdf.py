"""The two-ear report."""

from io import BytesIO

from umbo.clinic.export import wording
from umbo.clinic.export.document import COLUMN, COLUMNS, FOOT, LEFT, PALE, PALE_CAUTION, WHITE, WIDTH, Document, label
from umbo.clinic.export.typesetter import Text
from umbo.clinic.records import Amendment, EarRecord, Stage, Visit
from umbo.core.pipeline.reading import DISCLAIMER
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.io.pages.figures import ACCENT, ALERT, CAUTION, INK, MUTED
from umbo.language import N_, format_moment, gettext
from umbo.vocabulary import SAME_DAY

_PICTURE, _PLOT = 54, 56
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
    report.side_by_side([_suggestion(ear) for ear in visit.ears], fill=PALE, above_mm=4)
    report.section(gettext("Symptoms"), [Text(wording.sentence(wording.symptoms(visit)))])
    report.section(gettext("Note"), [Text(visit.entries.note)])
    report.section(gettext("History"), _history(visit))
    return bytes(report.output())


class _Report(Document):
    def __init__(self, visit: Visit) -> None:
        super().__init__(gettext("Otoscopy report"))
        self._visit = visit
        self.add_page()

    def header(self) -> None:
        """A page that strays from the first still says whose it is, and what is urgent."""
        if self.page > 1:
            urgent = gettext(SAME_DAY) if self._visit.red_flags else ""
            texts = [Text(urgent, 9, ALERT, bold=True), Text(wording.patient_name(self._visit), bold=True)]
            self.aside([*texts, Text(_facts(self._visit, " · "), 8, MUTED)], LEFT, WIDTH)
            self.rule(self.y + 2)
            self.set_y(self.y + 4)

    def footer(self) -> None:
        visit = self._visit
        self.rule(FOOT)
        self.set_y(FOOT + 1.5)
        self.aside([Text(gettext(DISCLAIMER), 7, MUTED)], LEFT, WIDTH)
        self.set_y(FOOT + 1.5)
        page = gettext(_FOOTERS[visit.stage], when=format_moment(visit.started_at), page=self.page)
        self.aside([Text(page, 7, MUTED)], LEFT, WIDTH, "R")


def _facts(visit: Visit, between: str) -> str:
    return between.join(map(wording.sentence, wording.patient_facts(visit)))


def _warnings(report: _Report, visit: Visit) -> None:
    if flags := wording.red_flag_list(visit):
        texts = [Text(gettext(SAME_DAY), 12, WHITE, bold=True), Text(f"{wording.sentence(flags)}.", 10, WHITE)]
        report.side_by_side([texts], fill=ALERT, above_mm=0)
        report.ln(3)
    if visit.stage is not Stage.CONFIRMED:
        report.side_by_side(
            [[Text(wording.confirmation(visit), 10, CAUTION, bold=True)]], fill=PALE_CAUTION, above_mm=0
        )
        report.ln(3)


def _heading(report: _Report, visit: Visit, clinic_name: str) -> None:
    top = report.y
    report.put([Text(gettext("Otoscopy report"), 18, ACCENT, bold=True)], LEFT, COLUMN)
    below = report.y
    report.set_y(top + 3)
    report.put([Text(clinic_name, 10, MUTED)], COLUMNS[1], COLUMN, "R")
    report.set_y(max(below, report.y) + 1)
    report.rule(report.y, colour=ACCENT)
    patient = [
        label(gettext("Patient")),
        Text(wording.patient_name(visit), 13, bold=True),
        Text(_facts(visit, "\n"), 8.5),
    ]
    examiner = visit.entries.examiner
    amended_since = visit.amendments and isinstance(visit.history[-1], Amendment)
    examination = [
        label(gettext("Examination")),
        Text(format_moment(visit.started_at), 10, bold=True, above_mm=0.6),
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
    for x, ear in zip(COLUMNS, visit.ears, strict=True):
        if ear.capture is None:
            report.panel(x, top, COLUMN, _PICTURE, PALE)
            report.set_y(top + _PICTURE / 2 - 2)
            report.put([Text(gettext("No picture"), 9, MUTED)], x, COLUMN, "C")
            continue
        best, *others = ear.capture.pictures
        report.picture(best, ear.side, (x, top, COLUMN - (small + 1.5 if others else 0), _PICTURE))
        for at, other in enumerate(others[:3]):
            report.picture(other, ear.side, (x + COLUMN - small, top + at * (small + 1.5), small, small), 480)
    report.set_y(top + _PICTURE)


def _findings(ear: EarRecord) -> list[Text]:
    title = wording.labelled(wording.ear_title(ear.side), gettext("Clinician's diagnosis"))
    return [
        label(title, ACCENT),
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
            label(_tympanogram_title(ear), ACCENT),
            Text(wording.tympanogram(ear, visit.age_months) or gettext("Not recorded"), 8.5),
        ]
        for ear in visit.ears
    ]
    report.keep_together(6 + max(report.height_of(block, COLUMN) for block in blocks) + _PLOT * any(plotted))
    report.side_by_side(blocks, above_mm=4)
    if any(plotted):
        from umbo.core.tympanometry.plot import plot_png

        top = report.y + 2
        for x, ear, trace in zip(COLUMNS, visit.ears, plotted, strict=True):
            if trace:
                plot = BytesIO(plot_png(trace, visit.age_months))
                report.image(plot, x, top, COLUMN, _PLOT, keep_aspect_ratio=True, alt_text=_tympanogram_title(ear))
        report.set_y(top + _PLOT)


def _tympanogram_title(ear: EarRecord) -> str:
    return wording.labelled(wording.ear_title(ear.side), gettext("Tympanogram"))


def _suggestion(ear: EarRecord) -> list[Text]:
    if not (lines := wording.suggestion(ear)):
        return []
    title = label(wording.labelled(wording.ear_title(ear.side), gettext(wording.SUGGESTION)))
    return [title, Text(lines[0], 9.5, bold=True), Text(" ".join(lines[1:]), 7.5, MUTED)]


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

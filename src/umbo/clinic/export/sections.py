"""The parts of a visit that both the report and the referral letter print."""

from collections.abc import Sequence
from io import BytesIO
from itertools import compress

from umbo.clinic.export import audiogram, wording
from umbo.clinic.export.document import COLUMN, COLUMNS, FOOT, LEFT, PALE, PALE_CAUTION, WHITE, WIDTH, Document, label
from umbo.clinic.export.typesetter import Text
from umbo.clinic.records import Amendment, EarRecord, Stage, Visit
from umbo.core.pipeline.reading import DISCLAIMER
from umbo.core.protocol import Action, Step
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.io.pages.figures import ACCENT, ALERT, CAUTION, INK, MUTED
from umbo.language import N_, format_moment, gettext, translation_notice, with_full_stop
from umbo.vocabulary import SAME_DAY

_PICTURE, _PLOT = 54, 56
_FOOTERS = {
    Stage.DRAFT: N_("Otoscopy, %(when)s, draft. Page %(page)d"),
    Stage.UNCONFIRMED: N_("Otoscopy, %(when)s, unconfirmed. Page %(page)d"),
    Stage.CONFIRMED: N_("Otoscopy, %(when)s, confirmed. Page %(page)d"),
}


class VisitDocument(Document):
    def __init__(self, visit: Visit, title: str) -> None:
        super().__init__(title)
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
        self.aside([Text(gettext(DISCLAIMER), 7, MUTED), Text(translation_notice() or "", 7, MUTED)], LEFT, WIDTH)
        self.set_y(FOOT + 1.5)
        page = gettext(_FOOTERS[visit.stage], when=format_moment(visit.started_at), page=self.page)
        self.aside([Text(page, 7, MUTED)], LEFT, WIDTH, "R")


def _facts(visit: Visit, between: str) -> str:
    return between.join(map(wording.sentence, wording.patient_facts(visit)))


def put_warnings(document: VisitDocument, visit: Visit) -> None:
    if flags := wording.red_flag_list(visit):
        texts = [
            Text(gettext(SAME_DAY), 12, WHITE, bold=True),
            Text(with_full_stop(wording.sentence(flags)), 10, WHITE),
        ]
        document.side_by_side([texts], fill=ALERT, above_mm=0)
        document.ln(3)
    if visit.stage is not Stage.CONFIRMED:
        document.side_by_side(
            [[Text(wording.confirmation(visit), 10, CAUTION, bold=True)]], fill=PALE_CAUTION, above_mm=0
        )
        document.ln(3)


def put_heading(document: VisitDocument, visit: Visit, clinic_name: str, amended: str) -> None:
    """`amended` is what to say if the visit has changed since it was last confirmed or saved."""
    top = document.y
    document.put([Text(document.title or "", 18, ACCENT, bold=True)], LEFT, COLUMN)
    below = document.y
    document.set_y(top + 3)
    document.put([Text(clinic_name, 10, MUTED)], COLUMNS[1], COLUMN, "R")
    document.set_y(max(below, document.y) + 1)
    document.rule(document.y, colour=ACCENT)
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
        Text(amended if amended_since else "", 8.5, CAUTION),
    ]
    document.side_by_side([patient, examination])


def _put_pictures(document: VisitDocument, visit: Visit) -> None:
    document.side_by_side([[Text(wording.ear_title(ear.side), 12, bold=True)] for ear in visit.ears], above_mm=4)
    top = document.y + 1
    if not any(ear.capture for ear in visit.ears):
        return
    small = (_PICTURE - 2 * 1.5) / 3
    for x, ear in zip(COLUMNS, visit.ears, strict=True):
        if ear.capture is None:
            document.panel(x, top, COLUMN, _PICTURE, PALE)
            document.set_y(top + _PICTURE / 2 - 2)
            document.put([Text(gettext("No picture"), 9, MUTED)], x, COLUMN, "C")
            continue
        best, *others = ear.capture.pictures
        document.picture(best, ear.side, (x, top, COLUMN - (small + 1.5 if others else 0), _PICTURE))
        for at, other in enumerate(others[:3]):
            document.picture(other, ear.side, (x + COLUMN - small, top + at * (small + 1.5), small, small), 480)
    document.set_y(top + _PICTURE)


def put_steps(document: VisitDocument, visit: Visit, title: str, steps: Sequence[Step]) -> None:
    texts = [text for group in wording.by_reason(steps) for text in _steps(visit, group)]
    texts += [Text(line, 8, MUTED, above_mm=1) for line in wording.overrule_lines(visit)]
    texts += [Text(line, 9, above_mm=1) for line in wording.opinion_lines(visit)]
    texts += [
        Text(wording.protocol_used(visit), 7, MUTED, above_mm=1) if steps else Text(wording.no_step(visit), 9, MUTED)
    ]
    document.section(title, texts)


def _steps(visit: Visit, steps: Sequence[Step]) -> list[Text]:
    colour = ALERT if steps[0].action is Action.SAME_DAY else INK
    return [
        Text("\n".join(wording.step_line(visit, step) for step in steps), 11, colour, bold=True, above_mm=1),
        Text(wording.step_reason(steps[0]), 9),
        Text(wording.step_basis(visit, steps[0]), 7, MUTED),
    ]


def put_ears(document: VisitDocument, visit: Visit) -> None:
    """Each picture over its diagnosis, on one page."""
    findings = [_findings(ear) for ear in visit.ears]
    pictures = _PICTURE * any(ear.capture for ear in visit.ears)
    document.keep_together(14 + pictures + max(document.height_of(block, COLUMN) for block in findings))
    _put_pictures(document, visit)
    document.side_by_side(findings)


def _findings(ear: EarRecord) -> list[Text]:
    title = wording.labelled(wording.ear_title(ear.side), gettext("Clinician's diagnosis"))
    return [
        label(title, ACCENT),
        Text(wording.diagnosis(ear), 12, INK if ear.findings.answered else MUTED, bold=ear.findings.answered),
        Text(wording.sentence(wording.features(ear, space="\xa0")), 8.5),
        Text(wording.ear_steps(ear), 8.5, MUTED),
    ]


def _plottable(trace: Tympanogram | None) -> Tympanogram | None:
    """An entry such as "B" has neither a curve nor a peak to mark."""
    return (
        trace if trace and (trace.curve or None not in (trace.peak_pressure_dapa, trace.peak_compliance_ml)) else None
    )


def put_tympanograms(document: VisitDocument, visit: Visit) -> None:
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
    document.keep_together(6 + max(document.height_of(block, COLUMN) for block in blocks) + _PLOT * any(plotted))
    document.side_by_side(blocks, above_mm=4)
    if any(plotted):
        from umbo.core.tympanometry.plot import plot_png

        top = document.y + 2
        for x, ear, trace in zip(COLUMNS, visit.ears, plotted, strict=True):
            if trace:
                plot = BytesIO(plot_png(trace, visit.age_months))
                document.image(plot, x, top, COLUMN, _PLOT, keep_aspect_ratio=True, alt_text=_tympanogram_title(ear))
        document.set_y(top + _PLOT)


def _tympanogram_title(ear: EarRecord) -> str:
    return wording.labelled(wording.ear_title(ear.side), gettext("Tympanogram"))


def put_hearing(document: VisitDocument, visit: Visit) -> None:
    if not any(ear.hearing for ear in visit.ears):
        return
    drawn = [bool(ear.hearing and ear.hearing.thresholds_db) for ear in visit.ears]
    titles = [wording.labelled(wording.ear_title(ear.side), gettext("Hearing")) for ear in visit.ears]
    blocks = [
        [label(title, ACCENT), Text(wording.hearing_result(ear) or gettext("Not tested"), 8.5)]
        for title, ear in zip(titles, visit.ears, strict=True)
    ]
    document.keep_together(10 + max(document.height_of(block, COLUMN) for block in blocks) + _PLOT * any(drawn))
    document.side_by_side(blocks, above_mm=4)
    top = document.y + 1
    for x, ear in compress(zip(COLUMNS, visit.ears, strict=True), drawn):
        plot = BytesIO(wording.audiogram(ear).encode())
        document.image(plot, x, top, _PLOT * audiogram.WIDTH / audiogram.HEIGHT, _PLOT, alt_text=wording.hearing(ear))
        document.set_y(top + _PLOT)
    document.put([Text(wording.hearing_grade(visit), 8.5, above_mm=1)], LEFT, WIDTH)


def put_complaints(document: VisitDocument, visit: Visit) -> None:
    facts = wording.history_facts(visit)
    symptoms = Text(wording.sentence(facts.pop(title := gettext("Symptoms"), "")))
    document.section(title, [symptoms, *(Text(wording.labelled(*fact)) for fact in facts.items())])
    document.section(gettext("Note"), [Text(visit.entries.note)])


def put_suggestions(document: VisitDocument, ears: Sequence[EarRecord | None]) -> None:
    document.side_by_side([_suggestion(ear) if ear else [] for ear in ears], fill=PALE, above_mm=4)


def _suggestion(ear: EarRecord) -> list[Text]:
    if not (lines := wording.suggestion(ear)):
        return []
    title = label(wording.labelled(wording.ear_title(ear.side), gettext(wording.SUGGESTION)))
    return [title, Text(lines[0], 9.5, bold=True), Text(" ".join(lines[1:]), 7.5, MUTED)]

"""The two-ear report."""

from umbo.clinic.export import sections, wording
from umbo.clinic.export.document import WIDTH
from umbo.clinic.export.sections import VisitDocument
from umbo.clinic.export.typesetter import Text
from umbo.clinic.records import Visit
from umbo.io.pages.figures import ALERT, INK, MUTED
from umbo.language import current_language, gettext, speaking, translation_notice, with_full_stop


def report_pdf(visit: Visit, clinic_name: str = "") -> bytes:
    report = VisitDocument(visit, gettext("Otoscopy report"))
    sections.put_warnings(report, visit)
    sections.put_heading(report, visit, clinic_name, gettext("Amended since: see the end of this report."))
    sections.put_steps(report, visit, gettext("Next step"), visit.steps)
    sections.put_ears(report, visit)
    title, plain_words = _for_the_patient(visit)
    report.keep_together(8 + report.height_of(plain_words, WIDTH))
    report.section(title, plain_words)
    sections.put_tympanograms(report, visit)
    sections.put_hearing(report, visit)
    sections.put_suggestions(report, visit.ears)
    sections.put_complaints(report, visit)
    report.section(gettext("History"), _history(visit))
    return bytes(report.output())


def _for_the_patient(visit: Visit) -> tuple[str, list[Text]]:
    """In their own language."""
    spoken = visit.patient.spoken_language if visit.patient else current_language()
    if spoken == current_language():
        return gettext("In plain words, for the patient or parent"), _plain_words(visit)
    with speaking(spoken):
        title, texts = _for_the_patient(visit)
        return title, [*texts, Text(translation_notice() or "", 7, MUTED, above_mm=1)]


def _plain_words(visit: Visit) -> list[Text]:
    """No step's reason is here, since it may name what only the model has suggested."""
    urgent = gettext(
        "Because of the warning sign at the top of this report, a doctor needs to see you or your child today."
    )
    texts = [Text(urgent, 9.5, ALERT, bold=True)] if visit.red_flags else []
    for ear in visit.ears:
        if words := " ".join(filter(None, [wording.explanation(ear.findings), wording.hearing_for_patient(ear)])):
            texts.append(Text(wording.labelled(wording.ear_title(ear.side), words), 9.5, above_mm=1))
    steps = (f"{with_full_stop(wording.step_line(visit, step))} {step.caution_words}".strip() for step in visit.steps)
    texts += [Text(words, 9.5, bold=True, above_mm=1) for words in dict.fromkeys(steps)]  # both ears may have the same
    if not texts:
        return []
    provisional = [] if visit.confirmed_by else [gettext("A clinician has yet to confirm this, so it may change.")]
    closing = (
        gettext("Seek help if things get worse.")
        if visit.steps
        else gettext("Ask your clinician what to do next, and seek help if things get worse.")
    )
    return [*texts, Text(" ".join([*provisional, closing]), 9.5, above_mm=1)]


def _history(visit: Visit) -> list[Text]:
    return [
        Text(line, 8, INK if at == 0 else MUTED, bold=at == 0, above_mm=at == 0)
        for made in visit.history
        for at, line in enumerate(wording.history_lines(made))
    ]

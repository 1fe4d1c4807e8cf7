"""A visit as plain text, to paste into any record system."""

from umbo.clinic.export import wording
from umbo.clinic.records import EarRecord, Visit
from umbo.core.pipeline.reading import DISCLAIMER
from umbo.language import format_moment, gettext, translation_notice, with_full_stop


def paste_note(visit: Visit) -> str:
    heading = {
        gettext("Otoscopy"): format_moment(visit.started_at),
        gettext("Patient"): ", ".join([wording.patient_name(visit), *wording.patient_facts(visit)]),
        gettext("Examined by"): visit.entries.examiner,
    }
    paragraphs = [
        _labelled({gettext("RED FLAG"): wording.red_flags(visit)}),
        [*_labelled(heading), wording.confirmation(visit)],
        _labelled(wording.history_facts(visit)),
        *(_ear(ear, visit.age_months) for ear in visit.ears),
        _labelled({gettext("Hearing"): wording.hearing_grade(visit)}),
        _steps(visit),
        _labelled({gettext("Note"): visit.entries.note.replace("\n", "\n  ")}),
        *(["\n  ".join(wording.history_lines(made))] for made in visit.history),
        [gettext(DISCLAIMER), *filter(None, [translation_notice()])],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _ear(ear: EarRecord, age_months: float | None) -> list[str]:
    if not ear.examined:
        return [wording.ear_title(ear.side).upper(), wording.diagnosis(ear)]
    headline, *details = wording.suggestion(ear) or [""]
    said = {
        gettext("Clinician's diagnosis"): wording.diagnosis(ear),
        gettext("Drum"): wording.features(ear),
        gettext("Tympanogram"): wording.tympanogram(ear, age_months),
        gettext("Hearing"): wording.hearing(ear),
        gettext(wording.SUGGESTION): headline and " ".join([with_full_stop(headline), *details]),
    }
    return [wording.ear_title(ear.side).upper(), *_labelled(said), *filter(None, [wording.ear_steps(ear)])]


def _steps(visit: Visit) -> list[str]:
    lines = []
    for steps in wording.by_reason(visit.steps):
        lines += [with_full_stop(wording.step_line(visit, step)) for step in steps]
        lines += [f"  {wording.step_reason(steps[0])}", f"  {wording.step_basis(visit, steps[0])}"]
    lines += [
        *wording.overrule_lines(visit),
        *wording.opinion_lines(visit),
        wording.protocol_used(visit) or wording.no_step(visit),
    ]
    return [gettext("Next step").upper(), *lines]


def _labelled(texts: dict[str, str]) -> list[str]:
    return [wording.labelled(label, text) for label, text in texts.items() if text]

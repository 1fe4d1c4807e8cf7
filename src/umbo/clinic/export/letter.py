"""A referral letter: the reason, both pictures, the tests, and the course over earlier visits."""

from collections.abc import Sequence

from umbo.clinic.export import sections, wording
from umbo.clinic.export.document import COLUMN, COLUMNS, LEFT, WIDTH, label
from umbo.clinic.export.sections import VisitDocument
from umbo.clinic.export.typesetter import Text
from umbo.clinic.records import Visit, VisitSummary
from umbo.clinic.records.entries import hearing_in_words, trace_in_words
from umbo.io.pages.figures import ACCENT, CAUTION, MUTED
from umbo.language import format_date, format_moment, gettext
from umbo.vocabulary import Side


def letter_pdf(visit: Visit, earlier: Sequence[VisitSummary], clinic_name: str = "") -> bytes:
    """`earlier` are the patient's visits before this one, newest first."""
    wording.patient_of_saved(visit)
    letter = VisitDocument(visit, gettext("Referral letter"))
    amended = [
        gettext("Amended on %(when)s by %(name)s", when=format_moment(made.made_at), name=made.by)
        for made in visit.amendments[-1:]
    ]
    sections.put_warnings(letter, visit)
    sections.put_heading(letter, visit, clinic_name, "".join(amended))
    letter.put(
        [Text(gettext("Dear colleague, please see this patient about their ears."), 10, above_mm=4)], LEFT, WIDTH
    )
    referrals = [step for step in visit.steps if step.action.is_referral]
    sections.put_steps(letter, visit, gettext("Reason for referral"), referrals or visit.steps)
    sections.put_complaints(letter, visit)
    _put_signature(letter, visit)
    sections.put_ears(letter, visit)
    sections.put_suggestions(letter, [None if ear.findings.answered else ear for ear in visit.ears])
    sections.put_tympanograms(letter, visit)
    sections.put_hearing(letter, visit)
    _put_course(letter, earlier)
    return bytes(letter.output())


def _put_course(letter: VisitDocument, earlier: Sequence[VisitSummary]) -> None:
    title = gettext("Earlier visits")
    if not earlier:
        letter.section(title, [Text(gettext("None are recorded here."))])
        return
    letter.keep_together(32)
    letter.put([label(title, ACCENT, above_mm=4)], LEFT, WIDTH)
    for visit in reversed(earlier):
        when = [
            Text(format_date(visit.started_at), 9, bold=True),
            Text("" if visit.confirmed_by else gettext("Not confirmed"), 8, CAUTION),
            Text("; ".join(step.heading for step in visit.steps), 8, MUTED),
        ]
        letter.side_by_side([when, _ear(visit, Side.RIGHT), _ear(visit, Side.LEFT)], above_mm=1.5, gap=5)
        letter.set_y(letter.y + 1.5)
        letter.rule(letter.y)


def _ear(visit: VisitSummary, side: Side) -> list[Text]:
    """What people recorded. The model's suggestions of earlier days are left out."""
    ear = visit.entries.ear(side)
    unanswered = gettext("No diagnosis recorded") if side in visit.examined_sides else gettext("Not examined")
    tests = [ear.tympanogram and trace_in_words(ear.tympanogram), ear.hearing and hearing_in_words(ear.hearing)]
    return [
        Text(wording.labelled(wording.ear_title(side), ear.findings.diagnosis or unanswered), 9),
        *(Text(wording.sentence(test), 8, MUTED) for test in tests if test),
    ]


def _put_signature(letter: VisitDocument, visit: Visit) -> None:
    letter.keep_together(20)
    letter.set_y(letter.y + 12)
    letter.rule(letter.y, COLUMNS[0], COLUMN, MUTED)
    letter.put([Text(visit.confirmed_by or visit.entries.examiner, 9, above_mm=1)], LEFT, COLUMN)

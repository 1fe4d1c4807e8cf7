"""What a reading says about a picture and a tympanogram together."""

from umbo.core.pipeline import wording
from umbo.core.pipeline.reading import Verdict
from umbo.core.tympanometry.agreement import Agreement, agreement_of
from umbo.core.tympanometry.meaning import Meaning, Pattern
from umbo.vocabulary import Condition, percent, title_of

_MAY_BE_A_HOLE = (Pattern.FLAT_LARGE, Pattern.FLAT_UNCLEAR, Pattern.OPEN)
_PEAK = (Pattern.PEAKED, Pattern.DOUBTFUL_PEAK, Pattern.NEGATIVE)
_FLUID = (Condition.EFFUSION, Condition.ACUTE_OTITIS_MEDIA)
_HOLES = (Condition.PERFORATION, Condition.CHRONIC_OTITIS_MEDIA)
_CANAL = (Condition.WAX, Condition.OTITIS_EXTERNA, Condition.OTOMYCOSIS, Condition.FOREIGN_BODY)

_NOTES: tuple[tuple[tuple[str, ...], tuple[Pattern, ...], str], ...] = (
    ((Condition.TUBE,), (*_PEAK, Pattern.FLAT_NORMAL), "The tube may be blocked, or no longer through the drum."),
    ((Condition.TUBE,), (Pattern.FLAT_LARGE,), "The tube seems open."),
    (_HOLES, _PEAK, "A drum with a hole gives no peak, but a healed hole, a pocket or cholesteatoma can."),
    (_HOLES, (Pattern.FLAT_NORMAL,), "A hole gives a large volume, unless discharge or disease fills the middle ear."),
    (
        (Condition.ACUTE_OTITIS_MEDIA,),
        (Pattern.PEAKED,),
        "A clear peak makes fluid unlikely, and redness is not enough.",
    ),
    (_FLUID, (Pattern.DOUBTFUL_PEAK,), "Such a peak does not speak against fluid."),
    ((Condition.ACUTE_OTITIS_MEDIA,), (Pattern.FLAT_LARGE,), "The drum may have burst."),
    ((*_CANAL, Condition.TYMPANOSCLEROSIS), _MAY_BE_A_HOLE, "There may be a hole that the picture does not show."),
    (_CANAL, (Pattern.PEAKED, Pattern.DOUBTFUL_PEAK), "A peak says nothing about the canal."),
)
_FIT: dict[Agreement | None, str] = {
    Agreement.AGREE: "The trace agrees with the picture.",
    Agreement.CONFLICT: "The trace conflicts with the picture.",
}


def trace_said(trace: Meaning) -> str:
    return f"Tympanogram: {trace.name}. {trace.reason}"


def withheld(likeliest: str) -> str:
    return f"The picture alone reads as {title_of(likeliest)}, but no single diagnosis is safe."


def possible(verdict: Verdict) -> str:
    """The verdict's candidates in words."""
    if verdict.diagnosis:
        return wording.also_possible(verdict.candidates[1:])
    return wording.remaining(verdict.candidates, verdict.abnormal)


def picture_said(seen: Verdict) -> str:
    """Without the picture's own candidates, which the trace may change."""
    return " ".join(seen.reason.replace(possible(seen), "").split())


def together(likeliest: str, trace: Meaning, agreement: Agreement | None) -> str:
    notes = [note for conditions, patterns, note in _NOTES if likeliest in conditions and trace.pattern in patterns]
    return " ".join([_FIT[agreement], *notes] if agreement in _FIT else notes)


def settled(likeliest: str, diagnosis: str, trace: Meaning) -> str:
    conflicts = agreement_of(likeliest, trace) is Agreement.CONFLICT
    that = "That conflicts with the first choice, and" if conflicts else "That"
    return (
        f"The picture alone is uncertain, and most like {title_of(likeliest)}. {trace_said(trace)} "
        f"{that} leaves one answer. {wording.read(diagnosis, ())}"
    )


def as_printed(likeliest: str, confidence: float, trace: Meaning, answer: str) -> str:
    return (
        f"Research only: Algorithm 1 of Lu et al. gives {title_of(answer)}, without Umbo's safety rules. "
        f"The picture is most like {title_of(likeliest)} ({percent(confidence)}). Tympanogram: {trace.phrase}."
    )

"""Templates as responses, and the words and choices that they draw on."""

from datetime import date, datetime

from fastapi.responses import HTMLResponse

from umbo.pages import templates_of
from umbo.reading.guidance import SAFE_USE
from umbo.reading.reading import DISCLAIMER
from umbo.reading.wording import ADVICE
from umbo.records import Stage, signs
from umbo.records.entries import trace_in_words
from umbo.records.stated_patient import patient_doubt
from umbo.study.question import FEATURE_CLASSES, diagnosis_among
from umbo.tympanometry.age import age_in_words
from umbo.tympanometry.cutoffs import TraceType
from umbo.tympanometry.meaning import interpret
from umbo.vocabulary import Condition, Side
from umbo.web.clinic import Clinic
from umbo.web.measures import AgeForm, TraceForm


def _day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def _moment(moment: datetime) -> str:
    return f"{_day(moment)}, {moment:%H:%M}"


_TEMPLATES = templates_of("umbo.web")
_TEMPLATES.filters.update(
    day=_day, moment=_moment, age=age_in_words, trace=trace_in_words, opening=lambda text: text[:1].upper() + text[1:]
)
_TEMPLATES.filters["local_time"] = datetime.fromtimestamp
_TEMPLATES.globals.update(
    signs=signs,
    interpret=interpret,
    patient_doubt=patient_doubt,
    AgeForm=AgeForm,
    TraceForm=TraceForm,
    Condition=Condition,
    Side=Side,
    TraceType=TraceType,
    diagnosis_among=diagnosis_among,
    FEATURE_CLASSES=FEATURE_CLASSES,
    ADVICE=ADVICE,
    DISCLAIMER=DISCLAIMER,
    SAFE_USE=SAFE_USE,
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def page(clinic: Clinic, template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(render(template, waiting=clinic.store.visits.count(Stage.UNCONFIRMED), **values))


def go(url: str, notice: str | None = None) -> dict[str, str]:
    """The answer to a form that was accepted: the page to open next, and what to say there."""
    return {"go": url} | ({"notice": notice} if notice else {})

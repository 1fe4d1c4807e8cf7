"""What routes answer with, and the filters and functions that keep logic out of the templates."""

import re
from ast import literal_eval
from base64 import b64encode
from collections.abc import Callable
from contextvars import ContextVar
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path

from fastapi import Response
from fastapi.responses import HTMLResponse

from umbo import vocabulary
from umbo.clinic.export import wording
from umbo.clinic.people import Actor
from umbo.clinic.records import Capture, EarRecord, Stage, Visit
from umbo.clinic.records.entries import RECORDED_FEATURES, trace_in_words
from umbo.core.pipeline.guidance import SAFE_USE
from umbo.core.pipeline.reading import DISCLAIMER, advice_on
from umbo.core.tympanometry.age import age_in_words
from umbo.core.tympanometry.meaning import interpret
from umbo.core.tympanometry.tympanogram import TraceType, Tympanogram
from umbo.io.pages import templates_of
from umbo.language import N_, current_language, gettext, retold
from umbo.research.studies.projects import diagnosis_among
from umbo.vocabulary import DRUM_FEATURES, Condition, Side
from umbo.web.clinic import Clinic
from umbo.web.forms import AGE_UNITS, COMMON_CONDITIONS, OTHER_CONDITIONS, AgeForm, TraceForm
from umbo.web.permissions import NEEDS

ACTOR = ContextVar("actor", default=Actor())  # noqa: B039 - it is frozen
"""Of the request that is being answered. Templates call `actor()`."""

SCRIPTS = Path(__file__).parent / "static" / "js"
_GETTEXT_CALL = re.compile(r"""\bgettext\(\s*("[^"]*"|'[^']*')""")

_SECTIONS = {
    "/": N_("Examine"),
    "/screening": N_("Screening"),
    "/visits": N_("Visits"),
    "/due": N_("Due"),
    "/review": N_("Review"),
    "/patients": N_("Patients"),
    "/studies": N_("Studies"),
    "/settings": N_("Settings"),
}
_VIEWER_LABELS = {
    Side.RIGHT: (N_("Picture of the right ear"), N_("Clip of the right ear"), N_("Best frames of the right ear")),
    Side.LEFT: (N_("Picture of the left ear"), N_("Clip of the left ear"), N_("Best frames of the left ear")),
    None: (
        N_("Picture of the ear of unknown side"),
        N_("Clip of the ear of unknown side"),
        N_("Best frames of the ear of unknown side"),
    ),
    False: (N_("Picture of the ear"), N_("Clip of the ear"), N_("Best frames of the ear")),
}


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def page(clinic: Clinic, template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(render(template, waiting=clinic.store.visits.count(Stage.UNCONFIRMED), **values))


def parts(template: str, **values: object) -> dict[str, str]:
    """The answer that renews parts of the open page. See static/js/update.js."""
    return {"html": render(template, **values)}


def go(url: str, notice: str | None = None) -> dict[str, str]:
    """The answer to a form that was accepted: the page to open next, and what to say there."""
    return {"go": url} | ({"notice": notice} if notice else {})


def download(content: bytes | str, media_type: str, name: str, disposition: str = "attachment") -> Response:
    headers = {"Content-Disposition": f'{disposition}; filename="umbo-{name}"'}
    return Response(content, media_type=media_type, headers=headers)


def table_download(clinic: Clinic, name: str, write: Callable[[Path], None]) -> Response:
    with clinic.scratch() as folder:
        write(folder / name)
        return download((folder / name).read_bytes(), "text/csv", name)


def script_catalogue() -> dict[str, str]:
    """The translations that static/js/gettext.js needs."""
    return {message: translated for message in script_messages() if (translated := gettext(message)) != message}


@cache
def script_messages() -> frozenset[str]:
    scripts = (script.read_text("utf-8") for script in SCRIPTS.rglob("*.js"))
    return frozenset(literal_eval(call[1]) for script in scripts for call in _GETTEXT_CALL.finditer(script))


def signed_name(name: str, signed_at: datetime | None) -> str:
    """Marked if it is from before there were accounts. Umbo itself amends a visit whose history changed."""
    is_typed = name not in ("", "Umbo") and signed_at and ACTOR.get().team.was_typed(signed_at)
    return gettext("%(name)s (typed)", name=name) if is_typed else name


def viewer_labels(side: Side | bool | None) -> dict[str, str]:
    """What a screen reader says. A study's case has False for its side."""
    return dict(zip(("picture", "clip", "frames"), map(gettext, _VIEWER_LABELS[side]), strict=True))


def picture_urls(capture: Capture) -> list[str]:
    return [f"/captures/{capture.id}/pictures/{number}" for number in range(len(capture.pictures))]


def outline_url(ear: EarRecord, capture: Capture) -> str | None:
    return f"/captures/{capture.id}/outlined" if capture.reading.outline and not ear.reading_hidden else None


def plot_url(trace: Tympanogram, age_months: float | None) -> str:
    """For a curve that is not stored yet, and so has no address."""
    return _plot_url(trace, age_months, current_language())


@lru_cache(4)
def _plot_url(trace: Tympanogram, age_months: float | None, _language: str) -> str:
    from umbo.core.tympanometry.plot import plot_png

    return f"data:image/png;base64,{b64encode(plot_png(trace, age_months)).decode()}"


def trace_remark(visit: Visit, ear: EarRecord) -> str | None:
    """A reading says what the trace means. Without one, the remark does."""
    assert ear.tympanogram
    if ear.capture and ear.capture.shows_ear:
        return retold(ear.tympanogram.remark or "") or None
    return interpret(ear.tympanogram, visit.age_months).reason


def needs_retake(ear: EarRecord) -> bool:
    return ear.capture is not None and not ear.capture.shows_ear and not ear.findings.answered


def ear_state(ear: EarRecord) -> str:
    if ear.findings.answered:
        return wording.sentence(ear.findings.diagnosis)
    if ear.capture is None:
        return gettext("Not examined")
    return gettext("Retake") if needs_retake(ear) else gettext("Captured")


def lacks_a_diagnosis(visit: Visit) -> bool:
    return any(ear.captures and not ear.findings.answered for ear in visit.ears)


_TEMPLATES = templates_of("umbo.web")
_TEMPLATES.filters.update(
    local_time=datetime.fromtimestamp,
    signed=signed_name,
    age=age_in_words,
    trace=trace_in_words,
    opening=wording.sentence,
    either=wording.either,
    ear_title=wording.ear_title,
    side_letter=wording.side_letter,
)
_TEMPLATES.globals.update(
    {
        shared.__name__: shared
        for shared in (
            *(advice_on, diagnosis_among, ear_state, lacks_a_diagnosis, needs_retake, outline_url, plot_url),
            *(picture_urls, script_catalogue, trace_remark, viewer_labels, AgeForm, Condition, TraceForm, TraceType),
        )
    },
    actor=ACTOR.get,
    NEEDS=NEEDS,
    vocabulary=vocabulary,
    wording=wording,
    AGE_UNITS=AGE_UNITS,
    COMMON_CONDITIONS=COMMON_CONDITIONS,
    OTHER_CONDITIONS=OTHER_CONDITIONS,
    DRUM_FEATURES=DRUM_FEATURES,
    RECORDED_FEATURES=RECORDED_FEATURES,
    DISCLAIMER=DISCLAIMER,
    SAFE_USE=SAFE_USE,
    SECTIONS=_SECTIONS,
)

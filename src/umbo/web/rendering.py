"""Pages and files as responses."""

import re
from ast import literal_eval
from collections.abc import Callable
from datetime import date, datetime
from functools import cache
from pathlib import Path

from fastapi import Response
from fastapi.responses import HTMLResponse

from umbo import vocabulary
from umbo.clinic.records import Stage
from umbo.clinic.records.entries import trace_in_words
from umbo.clinic.records.stated_patient import patient_doubt
from umbo.core.pipeline.guidance import SAFE_USE
from umbo.core.pipeline.reading import DISCLAIMER, advice_on
from umbo.core.tympanometry.age import age_in_words
from umbo.core.tympanometry.meaning import interpret
from umbo.core.tympanometry.tympanogram import TraceType
from umbo.io.pages import templates_of
from umbo.language import gettext
from umbo.research.studies.projects import diagnosis_among
from umbo.vocabulary import DRUM_FEATURES, Condition, Side
from umbo.web.clinic import Clinic
from umbo.web.forms import AgeForm, TraceForm

SCRIPTS = Path(__file__).parent / "static" / "js"
_GETTEXT_CALL = re.compile(r"""\bgettext\(\s*("[^"]*"|'[^']*')""")


def _day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def _moment(moment: datetime) -> str:
    return f"{_day(moment)}, {moment:%H:%M}"


def script_catalogue() -> dict[str, str]:
    """The translations that static/js/gettext.js needs."""
    return {message: translated for message in script_messages() if (translated := gettext(message)) != message}


@cache
def script_messages() -> frozenset[str]:
    scripts = (script.read_text("utf-8") for script in SCRIPTS.rglob("*.js"))
    return frozenset(literal_eval(call[1]) for script in scripts for call in _GETTEXT_CALL.finditer(script))


_TEMPLATES = templates_of("umbo.web")
_TEMPLATES.filters.update(
    day=_day, moment=_moment, age=age_in_words, trace=trace_in_words, opening=lambda text: text[:1].upper() + text[1:]
)
_TEMPLATES.filters["local_time"] = datetime.fromtimestamp
_TEMPLATES.globals.update(
    script_catalogue=script_catalogue,
    signs=vocabulary,
    interpret=interpret,
    patient_doubt=patient_doubt,
    AgeForm=AgeForm,
    TraceForm=TraceForm,
    Condition=Condition,
    Side=Side,
    TraceType=TraceType,
    diagnosis_among=diagnosis_among,
    DRUM_FEATURES=DRUM_FEATURES,
    advice_on=advice_on,
    DISCLAIMER=DISCLAIMER,
    SAFE_USE=SAFE_USE,
)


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

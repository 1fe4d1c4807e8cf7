"""The readings of a run as a contact sheet and, where a table names patients, as a register."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from markupsafe import Markup

from umbo.core.batch.layout import CONTACT_SHEET, MORE_SHEETS, REGISTER, REGISTER_MARK, REGISTER_TABLE, TABLE
from umbo.core.batch.log import Log, LoggedReading, LoggedVisit
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.next_step import standing_for
from umbo.core.pipeline.reading import Reading
from umbo.core.protocol import Action, EarFacts, Hearing, NextStep, Register, RegisterRow
from umbo.core.tympanometry.age import age_in_words
from umbo.io.files import private_file, private_folder, restrict
from umbo.io.pages import templates_of, write_page
from umbo.io.tables import write_table
from umbo.language import gettext
from umbo.vocabulary import Side, title_of

CARDS_A_PAGE = 200

_PACKAGE = "umbo.core.batch"
_TONES = {Status.READ: "finding", Status.UNCERTAIN: "caution", Status.ERROR: "alert"}
_STEP_TONES = {Action.SAME_DAY: "alert", Action.SPECIALIST: "caution", Action.CLINICIAN: "caution", Action.NONE: "good"}


class _Card(NamedTuple):
    """One patient, or an ear without one. It stands on several pages, so it is made once and kept in a file."""

    urgency: tuple[int, int]
    start: int
    size: int


@dataclass(frozen=True, slots=True)
class _Series:
    """The pages of all the cards in one order, or of those with one step or one answer."""

    name: str
    title: str
    tone: str = ""
    cards: list[_Card] = field(default_factory=list)

    @property
    def pages(self) -> int:
        return max(1, ceil(len(self.cards) / CARDS_A_PAGE))

    def file(self, page: int) -> str:
        return CONTACT_SHEET if (self.name, page) == ("urgent", 1) else f"{MORE_SHEETS}/sheet-{self.name}-{page}.html"

    def pages_near(self, page: int) -> list[int]:
        """With strides of ten and a hundred, so that any page is a few clicks away."""
        near = {1, self.pages, *(page + step for step in (-100, -10, -2, -1, 0, 1, 2, 10, 100))}
        return sorted(other for other in near if 1 <= other <= self.pages)


def write_pages(folder: Path, log: Log) -> None:
    has_register = (folder / REGISTER_MARK).exists()
    template = templates_of(_PACKAGE).get_template("card.html")
    as_given = _Series("given", gettext("In the order given"))
    by_step = {action: _Series(action, action.words, _STEP_TONES.get(action, "finding")) for action in Action}
    by_answer: dict[str, _Series] = {}
    rows, protocols = [], Counter[str]()
    with TemporaryFile(dir=folder) as made:
        for visit in log.visits():
            step, readings = _step_of(visit), sorted(visit.readings, key=lambda one: one.side is not Side.RIGHT)
            months = readings[0].age_months
            html = template.render(
                readings=readings,
                step=step,
                tone=by_step[step.action].tone,
                is_replaced=visit.is_replaced,
                tone_of=_tone_of,
                age=None if months is None else age_in_words(months),
            )
            card = _Card(step.urgency, made.tell(), made.write(html.encode(errors="replace")))
            answers = {one.diagnosis or one.status.value: _tone_of(one) for one in readings}
            for answer, tone in answers.items():
                by_answer.setdefault(answer, _Series(str(len(by_answer)), title_of(answer), tone)).cards.append(card)
            as_given.cards.append(card)
            by_step[step.action].cards.append(card)
            if has_register and not visit.is_replaced:
                rows.append(_register_row(readings, step))
                protocols[step.protocol] += 1
        by_urgency = _Series("urgent", gettext("Most urgent first"), cards=as_given.cards.copy())
        for series in (by_urgency, *by_step.values(), *by_answer.values()):
            series.cards.sort()
        menus = {
            "orders": [by_urgency, as_given],
            "steps": [series for series in by_step.values() if series.cards],
            "answers": sorted(by_answer.values(), key=lambda series: -len(series.cards)),
        }
        _write_sheets(folder, menus, made, has_register)
    if has_register:
        register = Register(rows)
        write_page(
            private_file(folder / REGISTER),
            _PACKAGE,
            "register.html",
            register=register,
            protocols=protocols,
            tones={action: series.tone for action, series in by_step.items()},
            table=REGISTER_TABLE,
            sheet=CONTACT_SHEET,
        )
        write_table(private_file(folder / REGISTER_TABLE), *register.spreadsheet())


def _write_sheets(folder: Path, menus: dict[str, list[_Series]], made: IO[bytes], has_register: bool) -> None:
    def cards(wanted: Sequence[_Card], root: str) -> Iterator[Markup]:
        for card in wanted:
            made.seek(card.start)
            yield Markup(made.read(card.size).decode().replace('="./', f'="{root}'))  # in text, a quote is escaped

    for stale in (folder / MORE_SHEETS).glob("sheet-*-*.html"):
        stale.unlink()
    private_folder(folder / MORE_SHEETS)
    restrict(folder / MORE_SHEETS)
    for series in (series for menu in menus.values() for series in menu):
        for page in range(1, series.pages + 1):
            root = "" if series.file(page) == CONTACT_SHEET else "../"
            first, last = (page - 1) * CARDS_A_PAGE, min(page * CARDS_A_PAGE, len(series.cards))
            write_page(
                private_file(folder / series.file(page)),
                _PACKAGE,
                "contact_sheet.html",
                cards=cards(series.cards[first:last], root),
                series=series,
                page=page,
                first=first + 1,
                last=last,
                root=root,
                table=TABLE,
                register=REGISTER if has_register else None,
                **menus,
            )


def _step_of(visit: LoggedVisit) -> NextStep:
    """An interrupted run can leave a patient's lines at odds."""
    steps = [step for one in visit.readings if (step := one.patient_step or one.next_step)]
    return min(steps, key=lambda step: step.urgency)


def _register_row(readings: Sequence[LoggedReading], step: NextStep) -> RegisterRow:
    return RegisterRow(
        name=readings[0].patient or readings[0].name,
        age_months=readings[0].age_months,
        ears=tuple(
            EarFacts(side=one.side, suggestion=stands.suggestion, hearing=one.hearing and Hearing(screen=one.hearing))
            for one, stands in zip(readings, standing_for(readings), strict=True)
        ),
        steps=step.steps,
        pictures=sum(one.status is not Status.ERROR for one in readings),
        retakes=sum(one.status in (Status.RETAKE, Status.NOT_AN_EAR) for one in readings),
    )


def _tone_of(reading: Reading) -> str:
    return "good" if reading.abnormal is False else _TONES.get(reading.status, "")
